"""How orders, complaints and rules are worded.

Repetition needs no knowledge of a language. These only add to it: English in some depth, and the commonest markers of
a rule or a request in a few others.
"""

import re

from beacon_core.text.regex import Detector, lazy
from beacon_core.text.terms import terms

_VERBS = (
    r"use|run|edit|touch|modify|commit|push|install|mock|call|import|write|add|put|create|delete|remove|change|skip|do"
    r"|merge|rebase|amend|squash|force|stash|hard-?code|(?:re)?generate|format|lint|test|check|keep|ask|(?:re)?build"
    r"|deploy|follow|ensure|make|update|fix|split|open|mention|include|avoid|prefer|pull|review|verify|read|work|start"
    r"|wait|leave|name|mark|bump|document|delegate|stop|only|organi[sz]e|switch|try|be|explain|discuss|show|reply"
)
_FILLER = lazy(
    r"(?i)(?:\W*(?:no+|nope|stop(?=\W*[,.!-])|wait(?=\W*[,.!-])|wrong|hold on|actually|again|ok(?:ay)?|yeah|yes"
    r"|yep|hmm+|oh"
    r"|ah|sorry|so|and|but|also|then|now|cool|great|good|please|just|maybe|let'?s|remember(?: to)?|make sure to"
    r"|go ahead"
    r"|from now on|in future|next time|why (?:don'?t you|not)|(?:can|could|would) (?:you|we)|i (?:told|asked) you to"
    r"|(?:you|we) (?:should|must|need to|have to)(?! not)|(?:you|we)(?= (?:always|never|don'?t|do not|only|use)\b)"
    r"|i(?:'d| would)? (?:want|like|prefer) you to|that'?s (?:not right|wrong)|\d+[.)])\b[\s,.:;!-]*)+"
)
_HEDGE = lazy(r"(?i)(?:,? (?:maybe|please|just in case|thanks|ok|i said|as well|too|again))+$")
_ORDER = lazy(rf"(?i)(?:(?:never|don'?t|do not) \w|(?:always )?(?:{_VERBS})\b(?! (?:you|we|i)\b))")
_CLAUSE = lazy(rf"(?i)[,;，、(]\s*|\s+(?:-+|—|\+|but)\s+|\s+(?:and then|and|then)\s+(?=(?:also )?(?:{_VERBS})\b)")
_REQUEST = Detector(
    r"(?i)\b(?:should(?:n'?t)?|must|need to|have to|supposed to|why (?:did|do|are|is)(?:n'?t| you| we))\b"
    r"|請|请|幫我|帮我|一下|記得|记得|也要|ください|して$|해줘|주세요"
    r"|\b(?:por favor|bitte|s'il te pla[iî]t|пожалуйста)\b"
)
_REPROACH = Detector(
    r"(?i)\b(?:again|still|forg[eo]t|missed|remember|instead|don'?t|do not|never|always|make sure|ensure|why|told you"
    r"|i said|supposed|shouldn'?t|didn'?t|did you|not \w+ing)\b"
    r"|不要|別|别|又|還是|还是|怎麼沒|怎么没|記得|记得|ないで|また|忘れ"
    r"|\b(?:otra vez|de novo|encore|wieder|nicht|снова|опять)\b"
)
_LASTING = Detector(
    r"(?i)(?:^|[,;:-] *)(?:always|never)\b|\bfrom now on|^in (?:the )?future|\bgoing forward|\bnext time"
    r"|\bremember(?: to|[,:])"
    r"|\b(?:use|run|don'?t|do not)\b.{0,50}\b(?:here|(?:in|for) this (?:repo|repository|project|codebase))\b"
    r"|^(?:\w+\W+){0,2}we (?:only |always |never |don'?t |do not )?use\b"
    r"|\b(?:use|follow|reuse) our\b|\bour (?:convention|standard|style|policy|rule)|\bi (?:told|asked) you|\bby hand\b"
    r"|\byou (?:should|must) (?:always|never)|\bevery time\b|\bwithout (?:my|asking)"
)
_FACT = Detector(
    r"(?i)\bthis is an? [\w.+-]+ (?:repo|repository|monorepo|workspace)\b|\b(?:is|are) auto-?generated\b"
    r"|\b(?:ha(?:ve|s) to|must) (?:be )?(?:run|built|installed) (?:in|inside|through|via|from|with|under)\b"
)
_LASTING_IN_CJK = lazy(
    r"(?i)(?:以[後后]|今[後后]|永[遠远]|一律|每次都|絕對|绝对)都?(?:請|请|要|不|別|别|用|使用|先)|不要再|必ず|絶対に|今後は|二度と|항상|절대"
)
_LASTING_IN_EUROPE = lazy(
    r"(?i)\W*(?:\w+\W+){0,2}(?:siempre|nunca|sempre|toujours|jamais|immer|niemals|всегда|никогда)\b"
)
_PREFERS = lazy(r"(?i)\binstead\b|\brather than\b|, (?:not|never) \S|^(?:don'?t|do not)\b|\b(?:before|first)\b")
_OBJECTION = lazy(
    r"(?i)\W*(?:no+|nope|stop|wait|wrong|that'?s (?:not|wrong)|not like|again|actually|hold on)\b|不[對对是]|違う"
)
_PASSING = Detector(
    r"(?i)\b(?:for now|this time|yet|today|right now|just now|this (?:one|pr|branch)|you just|revert|never mind"
    r"|(?:i(?: want| need|'d like) to|let me) (?:look|see|review|check|read|try|test))\b|暫時|暂时|這次|这次|今回"
)
_AGAINST = (
    r"(?i)\b(?:never|don'?t|do not|not|no|instead of|rather than|avoid|without|nunca|jamais|niemals)\b|不要|別|别"
)
_NEGATION = lazy(_AGAINST)
# Holds whatever `signed_terms` does not take word by word.
_INTRICATE = Detector(rf'{_AGAINST}|unless|@"|\.[a-z]')
_FILE = lazy(r"(?<![\w@~./-])[@~./\w-]*?([\w-]{3,})\.[a-z]{1,4}\b(?![/\w])")
_MENTION = lazy(r'@"[^"]*"?')
_LEAVE = lazy(r"(?i)without (?:my \w+|asking(?: me)?|permission|approval)|unless i (?:ask|say|tell)\w*(?: you| so)?")
_ENGLISH = lazy(r"(?i)\b(?:the|a|to|you|we|it|is|and|for|this|that|in|on|with|can|do|of|use|where|when|not|are|be)\b")

PROCESS = frozenset(
    terms(
        """test suite tdd commit push rebase squash amend fixup stash merge branch worktree pr pull lint fmt format
        formatter typecheck install build rebuild mock generated regenerate manually migration dependency lockfile
        library framework logger deploy release publish changelog readme docs documentation spec plan review issue
        ticket subagent skill git npm pnpm yarn bun uv pip poetry docker container cargo pytest sudo main master ci
        測試 测试 提交 分支 文件 文檔 文档 テスト コミット"""
    )
)
"""Words for how the work is done, as against what the product should do."""
ROUTINE = frozenset(
    terms(
        """commit push pr pull request create open draft merge conflict resolve review fix address comment feedback
        issue bug plan implement implementation change branch main master latest rebase run start continue finish
        check update add remove delete file code task step phase next description message status git md work problem
        error fail test build current state question option point item write read use show list version agent"""
    )
)
"""The words of everyday orders. A phrase made only of these tells an agent nothing new."""
CHATTER = frozenset(
    terms(
        """yes yeah yep ok okay let go ahead make sure sense take look figure double think know want like need see try
        thing something anything everything one two first last new good great fine done come back give tell say
        get got still maybe right way e g etc vs thanks help instead already really bit lot much even well seem
        happen mean keep able possible actually hmm image time every never always without
        onto up down out off over until per via"""
    )
)


def imperative(sentence: str) -> str:
    """Without the words that only lead up to the order."""
    filler = _FILLER.match(sentence)
    return _HEDGE.sub("", sentence[filler.end() if filler else 0 :].strip(" -*•\\").rstrip(".!?。！？:;) "))


def clauses(sentence: str) -> list[str]:
    return [each for each in map(imperative, _CLAUSE.split(sentence)) if each]


def is_order(text: str) -> bool:
    """Of a sentence or a clause that `imperative` gave."""
    return bool(_ORDER.match(text))


def asks(sentence: str) -> bool:
    return _REQUEST.occurs_in(sentence) or any(map(is_order, clauses(sentence)))


def urges(clause: str) -> bool:
    """An order, or a "why didn't you"."""
    return is_order(clause) or (_REQUEST.occurs_in(clause) and _REPROACH.occurs_in(clause))


def is_english(sentence: str) -> bool:
    return sentence.isascii() and (bool(_ENGLISH.search(sentence)) or sentence.count(" ") < 4)


def reproaches(sentence: str) -> bool:
    return _REPROACH.occurs_in(sentence)


def objects(prompt: str) -> bool:
    return bool(_OBJECTION.match(prompt))


def is_lasting(sentence: str) -> bool:
    stated = _LASTING.occurs_in(sentence) or _LASTING.occurs_in(imperative(sentence))
    return stated or states_a_fact(sentence) or is_lasting_elsewhere(sentence)


def states_a_fact(sentence: str) -> bool:
    """About how the repository is worked on."""
    return _FACT.occurs_in(sentence)


def is_lasting_elsewhere(sentence: str) -> bool:
    """In another language than English."""
    return bool(_LASTING_IN_EUROPE.match(sentence) or (not sentence.isascii() and _LASTING_IN_CJK.search(sentence)))


def prefers(order: str) -> bool:
    return bool(_PREFERS.search(order))


def is_passing(prompt: str) -> bool:
    """Whether it is about the moment."""
    return _PASSING.occurs_in(prompt)


def _with_file_words(sentence: str) -> str:
    """One word for each file, whatever its folder and ending."""
    return _FILE.sub(lambda path: re.sub(r"[\W_]", "", path[1]).lower(), sentence) if "." in sentence[:-1] else sentence


def signed_terms(sentence: str) -> list[str]:
    """Its terms, with `!` before those that it speaks against, so that opposite rules do not look alike."""
    if sentence.isascii() and not _INTRICATE.occurs_in(sentence):
        return terms(sentence)
    found = []
    for clause in re.split(r"[,;，、]", _LEAVE.sub("unasked", _with_file_words(_MENTION.sub("", sentence)))):
        wanted, *unwanted = _NEGATION.split(clause, maxsplit=1)
        found += [*terms(wanted), *(f"!{term}" for text in unwanted for term in terms(text))]
    return found
