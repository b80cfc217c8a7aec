"""The names that mark a value as secret, as pattern fragments to be matched in any case."""

_KEY_KINDS = (
    "api|access|secret|private|priv|signing|encryption|master|account|auth|client|license|app|application"
    "|subscription|admin|service|role|deploy|hmac|jwt|shared|consumer|write|storage"
)
_VARIANT = r"(?:[_-]?(?:v?\d\d?|prod|production|staging|dev|test|live|old|new|value|base|b64|base64|hex))?"

PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|[_.-]p(?:ass|w)|(?:db|require|store|key)pass|(?-i:[a-z]Pass)"
STRONG = rf"(?:(?:{_KEY_KINDS})[_. -]?key|token|secret|credentials?|authorization|{PASSWORD}){_VARIANT}"
STRONG_END = rf"(?:key|token|secret|credentials?|authorization|p(?:ass(?:word|wd|phrase|code)?|wd?)){_VARIANT}"
"""How every `STRONG` name ends. Gates use it, since each copy of the whole list makes every DFA state dearer."""
WEAK = r"(?:key|key-data|auth|sig|signature|salt|pepper|_pat|psk|sess(?:ion)?id|bearer|jwt)"
"""These often label something harmless, so only an opaque value is hidden."""

# The words that login forms use. Those that mean something else in English or in code (clave, parole) are left out.
TRANSLATED_PASSWORD = (
    "密码|密碼|口令|パスワード|パスフレーズ|暗証番号|비밀 ?번호|패스워드|암호|รหัสผ่าน|पासवर्ड"
    "|пароль|парола|лозинка|κωδικός(?: πρόσβασης)?|סיסמה|كلمة (?:المرور|السر)|رمز عبور"
    "|contrase[ñn]a|contrasenya|senha|palavra-passe|mot[ _]de[ _]passe|passwort|kennwort|wachtwoord"
    "|has[łl]o|heslo|geslo|lozinka|jelsz[óo]|l[öo]senord|passord|adgangskode|salasana"
    "|parolă|[şs]ifre|m[ậa]t[ _]kh[ẩa]u|kata[ _]sandi"
)
TRANSLATED_TOKEN = (
    "密钥|密鑰|秘钥|私钥|私鑰|金鑰|令牌|授权码|トークン|シークレット|秘密鍵|(?:api ?|アクセス|シークレット)キー"
    "|토큰|시크릿|(?:api|비밀|액세스) ?키|токен|секрет|api[ -]ключ|ключ (?:api|доступа)"
    "|api-schlüssel|cl[ée] (?:d')?api|(?:clave|chave) (?:de |da )?api"
)
