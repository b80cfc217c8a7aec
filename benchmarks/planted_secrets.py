"""A seeded generator of fake secrets, in the places where real ones turn up in agents' transcripts."""

import base64
import json
import random
import string
import uuid
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits
WORDS = ("amber", "falcon", "river", "maple", "copper", "winter", "lantern", "otter", "velvet", "harbor")


class Planted(NamedTuple):
    kind: str
    context: str
    text: str
    parts: list[str]
    """The pieces of the secret, none of which may be left."""

    def is_gone(self, redacted: str) -> bool:
        """No eight neighbouring characters of the secret remain."""
        return not any(part[at : at + 8] in redacted for part in self.parts for at in range(max(len(part) - 7, 1)))


# Prefix, alphabet and length.
VENDOR_KEYS = {
    "openai": ("sk-", ALNUM, 48),
    "openai project": ("sk-proj-", URLSAFE, 120),
    "anthropic": ("sk-ant-api03-", URLSAFE, 95),
    "openrouter": ("sk-or-v1-", HEX, 64),
    "aws key id": ("AKIA", UPPER, 16),
    "github": ("ghp_", ALNUM, 36),
    "github fine-grained": ("github_pat_", ALNUM + "_", 82),
    "gitlab": ("glpat-", URLSAFE, 20),
    "slack": ("xoxb-", ALNUM + "-", 50),
    "stripe": ("sk_live_", ALNUM, 24),
    "stripe webhook": ("whsec_", ALNUM, 32),
    "google": ("AIza", URLSAFE, 35),
    "google oauth": ("ya29.", URLSAFE, 100),
    "npm": ("npm_", ALNUM, 36),
    "pypi": ("pypi-", URLSAFE, 150),
    "hugging face": ("hf_", string.ascii_letters, 34),
    "vault": ("hvs.", URLSAFE, 90),
    "groq": ("gsk_", ALNUM, 52),
    "perplexity": ("pplx-", HEX, 48),
    "replicate": ("r8_", ALNUM, 37),
    "xai": ("xai-", ALNUM, 80),
    "langsmith": ("lsv2_pt_", HEX, 42),
    "pinecone": ("pcsk_", ALNUM + "_", 70),
    "digitalocean": ("dop_v1_", HEX, 64),
    "databricks": ("dapi", HEX, 32),
    "shopify": ("shpat_", HEX, 32),
    "linear": ("lin_api_", ALNUM, 40),
    "doppler": ("dp.pt.", ALNUM, 43),
    "sendgrid": ("SG.", URLSAFE, 66),
    "beacon": ("bcn_", URLSAFE, 43),
    "unknown vendor": ("acme_live_", ALNUM, 32),
    "base62": ("", ALNUM, 32),
    "base64": ("", BASE64, 40),
    "base64url": ("", URLSAFE, 43),
    "base36": ("", string.ascii_lowercase + string.digits, 40),
}
TOKEN_LABELS = (
    "api_key", "access_token", "client_secret", "auth_token", "secret_key", "github_token", "private_key",
    "aws_secret_access_key", "jwt_secret", "refresh_token", "token", "secret", "credentials",
)  # fmt: skip
PASSWORD_LABELS = ("password", "db_password", "admin_passwd", "smtp_pass", "key_passphrase", "mysql_pwd")

# ¤ is the secret. NAME, name, camelName and kebab-name are spellings of its label.
LABELLED = (
    "NAME=¤",
    "export NAME='¤'",
    'NAME="¤"  # rotate soon',
    "NAME=¤ npm run deploy",
    "docker run -e NAME=¤ -p 80:80 app",
    "    environment:\n      - NAME=¤\n      - DEBUG=1",
    "ENV NAME ¤",
    "$env:NAME = '¤'",
    "+NAME=¤",
    ".env:12:NAME=¤",
    "    14\tNAME=¤",
    "service:\n  name: ¤\n  port: 80",
    "  camelName: '¤'",
    "  name: |\n    ¤\n  port: 80",
    '- name: NAME\n  value: "¤"',
    "[default]\nname = ¤\nregion = eu",
    "spring.app.kebab-name=¤",
    '{"camelName":"¤","ttl":3600}',
    '{\n  "name": "¤"\n}',
    "{'name': '¤', 'debug': True}",
    '{"name": "NAME", "value": "¤"}',
    "<camelName>¤</camelName>",
    '<add key="camelName" value="¤" />',
    '<server camelName="¤" port="80"/>',
    'const camelName = "¤";',
    'camelName := "¤"',
    'name: str = "¤"',
    "connect(host='db', name='¤')",
    'os.environ["NAME"] = "¤"',
    't.Setenv("NAME", "¤")',
    "'name' => '¤',",
    "deploy --kebab-name ¤ --verbose",
    "deploy --kebab-name='¤'",
    '["deploy", "--kebab-name", "¤"]',
    "level=debug msg=connecting name=¤ attempt=2",
    "NAME=¤\nerror: the server refused ¤ (401)",
)
TOKEN_PLACES = (
    "curl -H 'Authorization: Bearer ¤' https://api.example.com/v1",
    '{"headers": {"Authorization": "Token ¤"}}',
    "> Authorization: Basic ¤\n> Accept: */*",
    'curl -H "X-Api-Key: ¤" https://api.example.com',
    "PRIVATE-TOKEN: ¤",
    "Cookie: theme=dark; sid=¤",
    "< Set-Cookie: session=¤; Path=/; HttpOnly",
    "curl -b 'sid=¤' https://example.com",
    "GET /v1/items?page=2&access_token=%¤ HTTP/1.1",
    "origin\thttps://%¤@git.example.com/acme/app.git (fetch)",
    "git clone https://oauth2:%¤@git.example.com/acme/app.git",
    "//registry.example.com/:_authToken=¤",
    "echo ¤ | docker login -u ci --password-stdin",
)
PASSWORD_PLACES = (
    "postgres://app:¤@db.example.com:5432/app",
    "DATABASE_URL=mongodb+srv://app:%¤@cluster.example.com/app?retryWrites=true",
    "redis://:%¤@cache:6379/0",
    "Server=db;User Id=sa;Password=¤;Encrypt=true",
    "jdbc:mysql://db/app?user=root&password=%¤&ssl=true",
    "host=db user=app password=¤ sslmode=require",
    "app:¤@tcp(db:3306)/app",
    "curl -s -u 'admin:¤' https://example.com",
    "mysql -u root -p'¤' app",
    "sshpass -p '¤' ssh deploy@host",
    "redis-cli -h cache -a '¤' ping",
    "CREATE USER app WITH PASSWORD '¤';",
    "ALTER USER 'app'@'%' IDENTIFIED BY '¤';",
    "machine example.com login ci password ¤",
)
UNLABELLED = (
    "¤",
    "use this one instead: ¤ and try again",
    "Error: 401 Unauthorized for '¤'.",
    'client = Client("¤")',
    "| staging | ¤ | active |",
    "I set it to `¤`.",
    "新しい値は¤です",
)

# A second set, drawn apart so that the first stays comparable. No English label stands right before these secrets.
INDIRECT = {
    "pgpass": (
        "db.example.com:5432:app:deploy:¤",
        "*:*:*:postgres:¤",
        "echo 'localhost:6432:*:app:¤' > ~/.pgpass",
    ),
    "operand": (
        "htpasswd -b /etc/nginx/users admin '¤'",
        "htpasswd -nbB -C 10 admin '¤' > auth",
        "mosquitto_passwd -b users sensor '¤'",
        "rabbitmqctl add_user app '¤'",
        'net user deploy "¤" /add',
        "openssl passwd -6 '¤'",
        "mysqladmin -u root password '¤'",
    ),
    "oracle login": (
        'sqlplus -s app/"¤"@//db:1521/orders',
        'expdp system/"¤"@orders schemas=app',
        'SQL> CONNECT app/"¤"@orders',
    ),
    "fallback": (
        "const key = process.env.JWT_SECRET || '¤';",
        'password: process.env["DB_PASS"] ?? "¤",',
        'key = os.getenv("SECRET_KEY") or "¤"',
        'key = config("SECRET_KEY", default="¤")',
        'ENV.fetch("DB_PASSWORD") { "¤" }',
        'env::var("JWT_SECRET").unwrap_or_else(|_| "¤".into())',
    ),
    "typed into a form": (
        "await page.fill('#password', '¤');",
        "await page.getByLabel('Password', { exact: true }).fill('¤');",
        "cy.get('[name=password]').clear().type('¤')",
        'driver.find_element(By.ID, "password").send_keys("¤")',
        "fill_in 'Password', with: '¤'",
        '{"element":"Password field","ref":"e5","text":"¤"}',
    ),
    "other language": (
        "数据库密码：¤，请勿外传",
        "帳號 admin，密碼是¤",
        "パスワードは「¤」です",
        "비밀번호: ¤",
        "password：¤",
        "Пароль: ¤",
        "Contraseña: ¤",
        'senha = "¤"',
        "Datenbankpasswort: ¤",
        "Mot de passe : ¤",
    ),
}


def characters(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(alphabet, k=length))


def vendor_key(rng: random.Random, kind: str) -> tuple[str, str]:
    prefix, alphabet, length = VENDOR_KEYS[kind]
    return prefix, characters(rng, alphabet, length)


def jwt(rng: random.Random) -> str:
    parts = (json.dumps(each).encode() for each in ({"alg": "HS256"}, {"sub": rng.getrandbits(60)}))
    return ".".join(base64.urlsafe_b64encode(each).decode().rstrip("=") for each in (*parts, rng.randbytes(32)))


def private_key(rng: random.Random, kind: str = "RSA ") -> list[str]:
    body = [characters(rng, BASE64, 64) for _ in range(rng.randint(3, 25))]
    begin, end = (f"{'-' * 5}{edge} {kind}PRIVATE KEY{'-' * 5}" for edge in ("BEGIN", "END"))
    return [begin, *body, characters(rng, BASE64, 22) + "==", end]


Maker = Callable[[random.Random], str]
TOKENS: dict[str, Maker] = {
    "hex": lambda rng: characters(rng, HEX, rng.choice((32, 40, 64))),
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "short": lambda rng: characters(rng, ALNUM, rng.randint(12, 20)),
    "dotted": lambda rng: ".".join(characters(rng, URLSAFE, size) for size in (8, 12, 20)),
    "padded": lambda rng: base64.b64encode(rng.randbytes(32)).decode(),
    "jwt": jwt,
}
PASSWORDS: dict[str, Maker] = {
    "generated password": lambda rng: characters(rng, ALNUM + "!#$%&()*+,-.:=?@^_~", rng.randint(12, 24)),
    "chosen password": lambda rng: f"{rng.choice(WORDS).title()}{rng.randint(10, 2030)}{rng.choice('!#$*')}",
    "word and digits": lambda rng: f"{rng.choice(WORDS)}{rng.randint(100, 999)}",
    "diceware": lambda rng: rng.choice("-._").join(rng.sample(WORDS, 4)),
}


def _fill(rng: random.Random, template: str, label: str, secret: str) -> str:
    first, *rest = label.split("_")
    if template.startswith(('{"name": "NAME"', "- name: NAME")):
        template = template.replace("NAME", label.upper())
    else:
        template = template.replace("camelName", first + "".join(map(str.title, rest)))
        template = template.replace("kebab-name", label.replace("_", "-"))
        template = template.replace("name", label).replace("NAME", label.upper())
    if rng.random() < 0.05:
        middle = len(secret) // 2
        secret = secret if "%¤" in template else f"\x1b[1;31m{secret[:middle]}\x1b[0m{secret[middle:]}"
    return template.replace("%¤", quote(secret, safe="")).replace("¤", secret)


def _one(rng: random.Random) -> Planted:
    draw = rng.random()
    if draw < 0.04:
        lines = private_key(rng, rng.choice(("RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", "")))
        form = rng.choice(("whole", "no END line", "indented", "diff", "numbered", "one line"))
        shown = {
            "no END line": lines[:-1],
            "indented": [f"    {line}" for line in lines],
            "diff": [f"-{line}" for line in lines],
            "numbered": [f"{number:6}\t{line}" for number, line in enumerate(lines, 1)],
        }.get(form, lines)
        return Planted("private key", form, (" " if form == "one line" else "\n").join(shown), lines[1:-1])
    if draw < 0.06:
        secret = characters(rng, ALNUM, 24)
        base = rng.choice(("hooks.slack.com/services/T01AB/B02CD", "discord.com/api/webhooks/1093847561"))
        return Planted("webhook", base, f"curl -d @body.json https://{base}/{secret}", [secret])
    prefix, labels = "", TOKEN_LABELS
    if draw < 0.55:
        kind = rng.choice(list(VENDOR_KEYS))
        prefix, secret = vendor_key(rng, kind)
        places = rng.choice((LABELLED, TOKEN_PLACES, UNLABELLED))
    elif draw < 0.75:
        kind = rng.choice(list(TOKENS))
        secret, places = TOKENS[kind](rng), rng.choice((LABELLED, TOKEN_PLACES))
    else:
        kind = rng.choice(list(PASSWORDS))
        secret, places = PASSWORDS[kind](rng), rng.choice((LABELLED, PASSWORD_PLACES))
        labels = PASSWORD_LABELS
    template = rng.choice(places)
    text = _fill(rng, template, rng.choice(labels), prefix + secret)
    return Planted(kind, template, text, [quote(secret, safe="") if "%¤" in template else secret])


def _one_indirect(rng: random.Random) -> Planted:
    kind = rng.choice(list(INDIRECT))
    secret, template = rng.choice(list(PASSWORDS.values()))(rng), rng.choice(INDIRECT[kind])
    return Planted(kind, template, template.replace("¤", secret), [secret])


def planted(seed: int, count: int, *, indirect: bool = False) -> Iterator[Planted]:
    rng = random.Random(seed)
    for _ in range(count):
        each = _one_indirect(rng) if indirect else _one(rng)
        text = rng.choice(("{}", "$ cat notes\n{}\ndone in 0.4s", "Résumé ✓\n{}\n")).format(each.text)
        # Tool arguments and logged requests arrive as JSON, sometimes inside JSON.
        for _ in range(rng.choices((0, 1, 2), (80, 15, 5))[0]):
            if "\x1b" not in text and "新" not in text:
                text = json.dumps({"output": text}, ensure_ascii=not indirect)
        yield each._replace(text=text)
