"""Where a label misleads the default redactor, and where a secret has none. ⏎ is a newline, and ¤ the secret."""

import json

import pytest

from beacon_core import Environment
from beacon_core.builtin.redactor import beacon_redactors
from beacon_core.text.redaction import MARKER, Redaction

PASSWORD = "otter" + "4242"

HARMLESS = r"""
GORELEASER_FORCE_TOKEN=github goreleaser release
export GORELEASER_FORCE_TOKEN="gitlab"
GORELEASER_FORCE_TOKEN: gitea
RELEASE_FORCE_TOKEN=bitbucket
OPENAI_API_KEY=ollama
client = OpenAI(api_key="EMPTY")
guard let refreshToken = refreshToken else { return }
guard let refreshToken = keychain.refresh else { return }
guard let refreshToken, let accessToken else { return }
guard let token = stored?.value else { return }
static let refreshToken = "refreshToken"⏎guard let refreshToken = load() else { return }
case refreshToken = "refresh_token"
case newPassword = "new_password"
static let accessToken = "com.acme.accessToken"
AUTH_TOKEN = "X-Auth-Token"
let storageKey = "isManualZoom"⏎c.decode(Bool.self, forKey: .isManualZoom)
x = (try? c.decode(Bool.self, forKey: .isManualZoom)) ?? d.isManualZoom
Auth(token: .refresh)
password: .constant(x)
secret: Uint8Array
function f(secret: Uint8Array): void
privateKey: Uint8Array;
  secret: Buffer
  token: Uint8Array[];
  privateKey: Ed25519PrivateKey
  password: Base64String,
  secret?: ArrayBuffer | null
  secret: Uint8Array<ArrayBuffer>
const secret = new Uint8Array(32)
const secretKey = Uint8Array.from(raw)
token: Int64
"jsonwebtoken": "latest"
"jsonwebtoken": "^9.0.2"
"generate-password": "1.7.1"
"@acme/auth-token": "workspace:*"
jsonwebtoken = "9.3.0"
jsonwebtoken = "9.3"
jsonwebtoken: 9.0.2
tiktoken==0.5.1
tiktoken = ">=0.7,<1"
"@types/jsonwebtoken": "~9.0.5",
"secret": "latest"
req.Header.Set("Authorization", "Bearer "+token)
headers["authorization"] = "Basic " + b64encode(userpass)
token = b64encode(userpass).decode()
password = quote(kwargs.pop("password", ""))
token = Comment.Multiline
$token = $self->next($line);
credentials = '%s:%s' % (user, pw)
token = r'[a-z0-9]+'
sed -n 's/^password=//p'
sed 's/api_key=.*/api_key=x/'
Token: '#d0d0d0'
#define ERR_NO_PASSWORD 178
FLAG_PRIVKEY = (1<<21),
All tests pass: `lint`, `test`
Pre-pass: clean
const r = ok ? 'PASS' : 'FAIL';
Sources are identified by `name`, not path
def seek(self, cookie, whence=0):
"pwd": "C:/Users/dev/project"
--pwd '/tmp/a$(x)/b'
"password": "Mot de passe",
"password": "请输入密码",
"password": "Contraseña"
"密码": "Password"
密码：请输入八位以上
密码：至少8位
密码是 bcrypt 加密的
密码为null时报错
密码：${DB_PASSWORD}
密码 123 次
token是undefined
token 是 JWT 格式
token为Bearer类型
トークン: 128000
トークンは4096まで
令牌：access_token
パスワードは8文字以上
パスワード: 8-20文字
Passwort: mindestens 8 Zeichen
Das Passwort ist falsch.
La contraseña es incorrecta
Пароль: не менее 8 символов
Пароль: обязателен
senha: string;
const senha = req.body.senha;
const senha = input
senha = request.form["senha"]
desenha: circulo1234
mot de passe : obligatoire pour tous
密码 SHA256 加密
密码 Argon2id 加密
密钥：AES-256-GCM
密钥：RSA2048
令牌 OAuth2.0 流程
const s = process.env.JWT_SECRET || '';
const s = process.env.JWT_SECRET || process.env.SECRET;
const t = token || 'none';
const t = accessToken ?? 'anonymous';
const t = err.token || 'Unknown token'
pass a token or "anonymous" here
await page.fill('#password', password);
await page.fill('#password', process.env.PASSWORD);
await page.fill('#password', '');
await page.fill('#email', 'someone-else');
await page.getByLabel('Password').fill(secret)
cy.get('#password').type('{enter}')
type Token struct, "foobarbaz"
htpasswd -c .htpasswd admin
htpasswd -b FILE USER PASSWORD
htpasswd -b .htpasswd admin "$PASS"
htpasswd -b takes the password from the command line
htpasswd -nb admin $PW > file
openssl passwd -6 -salt abcdefgh
openssl passwd -1 -stdin
use net user to add accounts
net user admin /add
net user admin * /add
rabbitmqctl add_user creates a new user
sqlplus / as sysdba
sqlplus /nolog
sqlplus -s $USER/$PASS@db
sqlplus user/password@db
sqlplus scott@db @scripts/run.sql
hostname:port:database:username:password
user:1234:session:abc:data
main.go:1234:case:foo:bar
app.test.js:1234:case:foo:bar
cpe:2.3:a:acme:app:*:*:*:*:*:*:*
arn:aws:logs:*:*:log-group:name:stream
localhost:5432:app:app:$PGPASSWORD
c.decode(Bool.self, forKey: .goToPreviousImageOnTap)
func TestGetFileByPath_NotARepo(t *testing.T) {
u.hasS3YamlInParentDir = true
usage: ls [-ABCFGHLOPRSTUWabcdefghiklmnopqrstuvwx1] [file]
pull Acme-NLP/LLM2Vec-Tiny-LLaMA-mntp-v2
Join-Path $PWD "cache"
""".strip().splitlines()

SECRET = r"""
localhost:5432:app:app:¤
*:*:*:postgres:¤
db.example.com:5433:*:deploy:¤⏎other
echo "db:5432:app:app:¤" > ~/.pgpass
echo db:5432:app:app:¤ >> ~/.pgpass
     1→db:5432:app:app:¤
+db:5432:app:app:¤
add db:5432:app:app:¤ to that file
x\ndb:5432:app:app:¤\n
10.0.0.5:9999:app:app:¤
htpasswd -b .htpasswd admin ¤
htpasswd -bc /etc/nginx/.htpasswd admin '¤' && nginx -s reload
htpasswd -c -B -b f admin ¤
htpasswd -nbB admin ¤ | cut -d: -f2
htpasswd -bnBC 10 "" ¤
docker run --entrypoint htpasswd httpd:2 -Bbn admin ¤ > auth
Run `htpasswd -b f admin ¤` first
mosquitto_passwd -b f admin ¤
rabbitmqctl add_user app ¤
net user app ¤ /add
openssl passwd -6 ¤
openssl passwd -6 -salt abcdefgh ¤
mc alias set local http://localhost:9000 minio ¤
smbclient //h/s -U app%¤
security add-generic-password -a me -s x -w ¤
mysqladmin -u root password '¤'
sqlplus scott/¤@db
sqlplus -s scott/¤@//db:1521/x @a.sql
sqlplus "sys/¤@db as sysdba"
sqlplus sys/¤ as sysdba
sqlplus scott/"¤"@db
expdp system/¤@db directory=x
sqlldr userid=scott/¤@db
rman target sys/¤@db
SQL> CONNECT scott/¤@db
const s = process.env.JWT_SECRET || '¤';
const s = process.env["JWT_SECRET"] ?? "¤";
secret: process.env.SESSION_SECRET ||⏎    '¤',
password: process.env.DB_PASS || '¤'
const k = process.env.SIGNING_KEY || `¤`
const jwtSecret = process.env.JWT || '¤'
s = os.getenv("SECRET_KEY") or "¤"
s = os.environ.get("SECRET_KEY", "¤")
s = config("SECRET_KEY", default="¤")
s = ENV['SECRET_KEY_BASE'] || '¤'
s = ENV.fetch("DB_PASSWORD") { "¤" }
s = ENV.fetch("DB_PASSWORD", "¤")
$s = getenv('DB_PASSWORD') ?: '¤';
env::var("JWT_SECRET").unwrap_or_else(|_| "¤".to_string())
env::var("JWT_SECRET").unwrap_or("¤".into())
JWT_SECRET: z.string().min(8).default('¤'),
secret_key: str = Field(default="¤")
await page.fill('#password', '¤');
await page.fill('input[name="password"]', '¤');
await page.type("[data-testid=password-input]", "¤")
await page.getByLabel('Password').fill('¤');
await page.getByLabel('Password', { exact: true }).fill('¤');
await page.getByRole('textbox', { name: 'Password' }).fill('¤');
await page.locator('#password').first().fill('¤');
cy.get('[name=password]').clear().type('¤')
driver.find_element(By.ID, "password").send_keys("¤")
driver.findElement(By.id("password")).sendKeys("¤");
fill_in 'Password', with: '¤'
await user.type(passwordInput, '¤')
await userEvent.type(screen.getByLabelText(/password/i), '¤')
await passwordField.fill('¤')
{"element":"Password field","ref":"e5","text":"¤"}
{"name":"Password","type":"textbox","ref":"e5","value":"¤"}
密码：¤
数据库密码：¤，请保密
密码是¤请保密
密码为 ¤
账号 admin 密码 ¤
密碼: ¤
"密码": "¤"
**密码**：¤
**密码：** ¤
密码：`¤`
password：¤
API key 是 ¤
パスワードは「¤」です
パスワード：¤
비밀번호: ¤
비밀번호는 ¤입니다
Пароль: ¤
пароль от базы: ¤
Contraseña: ¤
la contraseña es ¤
senha = "¤"
DB_SENHA=¤
Passwort: ¤
Das Datenbankpasswort lautet ¤.
Mot de passe : ¤
Hasło: ¤
Şifre: ¤
Mật khẩu: ¤
密钥：¤
令牌: ¤
user: admin pass: ¤
grant all on a.* to b identified by '¤'
""".strip().splitlines()


@pytest.fixture(scope="module")
def redact(tmp_path_factory):
    return Redaction(beacon_redactors(Environment(home=tmp_path_factory.mktemp("home"))))


def spoiled(redact, texts):
    return [redact(text) for text in texts if redact(text) != text]


def test_settings_types_versions_code_and_prose_stay(redact):
    assert spoiled(redact, [line.replace("⏎", "\n") for line in HARMLESS]) == []


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps(text, ensure_ascii=False)], ids=["plain", "in JSON"])
def test_a_password_goes_from_positions_fallbacks_forms_and_other_languages(redact, wrap):
    templates = [wrap(line.replace("⏎", "\n")) for line in SECRET if wrap is str or "\\" not in line]
    assert [redact(each.replace("¤", PASSWORD)) for each in templates] == [
        each.replace("¤", MARKER) for each in templates
    ]


@pytest.mark.parametrize(
    ("template", "word"),
    [
        ("docker compose up postgres, with postgres://postgres:¤@localhost/app", "postgres"),
        ("image: postgres:15\nenvironment:\n  POSTGRES_PASSWORD: ¤", "postgres"),
        ("RABBITMQ_DEFAULT_PASS=¤ docker run rabbitmq", "rabbitmq"),
        ('let secret = "¤"\nguard let refreshToken else { return }', "refreshToken"),
        ('let privateKey = "¤"\nc.decode(Bool.self, forKey: .isManualZoom)', "isManualZoom"),
    ],
)
def test_a_plain_word_goes_only_where_it_is_the_secret(redact, template, word):
    assert redact(template.replace("¤", word)) == template.replace("¤", MARKER)


@pytest.mark.parametrize("secret", ["amber-otter-river", "correcthorsebatterystaple", "xkqjzmwpvb", PASSWORD])
def test_copies_of_anything_less_plain_still_go(redact, secret):
    assert redact(f"PASSWORD={secret}\nrefused {secret}") == f"PASSWORD={MARKER}\nrefused {MARKER}"


@pytest.mark.parametrize(
    ("template", "word"),
    [
        ("JWT_SECRET=¤", "banana"),
        ("REDIS_REQUIRE_PASS=¤", "banana"),
        ("ENCRYPTION_KEY=¤", "banana"),
        ("API_TOKEN=¤", "swordfish"),
        ("RELEASE_FORCE_TOKEN=¤", PASSWORD),
        ("DB_PASSWORD=¤", "db_password"),
        ('password = "¤"', "minhasenha"),
        ("password: ¤", "Winter32Otter"),
        ("密码：¤", "swordfish"),
        ("密码是¤，别外传", "123456"),
        ("Пароль: ¤", "секрет2024"),
    ],
)
def test_a_word_that_may_be_the_secret_itself_goes(redact, template, word):
    assert redact(template.replace("¤", word)) == template.replace("¤", MARKER)
