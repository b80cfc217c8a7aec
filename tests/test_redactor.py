"""What the default redactors hide and leave. Secrets are built here, so that none is committed."""

import base64
import hashlib
import json
import random
import runpy
import string
import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacon_core import Environment
from beacon_core.builtin.redactor import beacon_redactors
from beacon_core.text.redaction import MARKER, Redaction

GENERATOR = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "planted_secrets.py"))


def chars(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


TOKEN = chars(32)
HEX = hashlib.sha1(b"beacon").hexdigest()
UUID = str(uuid.UUID(HEX[:32]))
DIGEST = base64.b64encode(hashlib.sha256(b"beacon").digest()).decode()
PASSWORD = "otter" + "42"
KEY = GENERATOR["private_key"](random.Random(0))


@pytest.fixture
def redact(home):
    return Redaction(beacon_redactors(Environment(home=home)))


@pytest.fixture
def outbound(home):
    return Redaction(beacon_redactors(Environment(home=home)), outbound=True)


@pytest.mark.parametrize(
    "template",
    [
        "token=¤",
        "SECRET_KEY_BASE=¤ rails s",
        "API_KEY_2=¤",
        "PGPASSWORD=¤ psql -h db",
        "password: ¤ # old",
        "**Password:** ¤",
        "login failed (password: ¤)",
        "the password is ¤.",
        "db.password = ¤",
        'auth: { user: "ci", pass: "¤" }',
        '{"client_secret":"¤","ttl":5}',
        '{\\"password\\": \\"¤\\"}',
        "{&quot;password&quot;:&quot;¤&quot;}",
        "User{Name:ci Password:¤}",
        "Config(user='ci', password='¤')",
        'const token: string = "¤";',
        'char password[] = "¤";',
        'API_KEY = (\n    "¤"\n)',
        'os.getenv("DB_PASSWORD", "¤")',
        'user.setPassword("¤")',
        'requests.get(url, auth=("ci", "¤"))',
        "DB_PASSWORD: ${DB_PASSWORD:-¤}",
        "password: >-\n  ¤\nport: 1",
        "<wsse:Password>¤</wsse:Password>",
        "<password><![CDATA[¤]]></password>",
        '<property name="password" value="¤"/>',
        '<property name="password">¤</property>',
        "java -Ddb.password=¤ -jar app.jar",
        "tool --password ¤ --force",
        "tool --api-key \\\n  ¤",
        "['tool', '--token', '¤']",
        "aws configure set aws_secret_access_key ¤",
        "openssl pkcs12 -passin pass:¤ -in a.p12",
        "curl --user ci:¤ https://example.com",
        '["curl", "-u", "ci:¤"]',
        "curl -s \\\n  -u ci:¤ \\\n  https://example.com",
        "curl -d 'user=ci&password=¤&next=1' https://example.com",
        "mysql -uroot -p¤ app",
        "docker login -u ci -p ¤",
        "sshpass -p ¤ ssh -p 2222 host",
        "echo 'root:¤' | chpasswd",
        "requirepass ¤",
        "amqp://ci:¤@queue:5672/",
        "smtp://ci@example.com:¤@mail.example.com",
        "https:\\/\\/ci:¤@example.com\\/a",
        "jdbc:oracle:thin:scott/¤@db:1521/app",
        "Server=db;Pwd=¤;User Id=sa",
        "Proxy-Authorization: Basic ¤",
        'req.Header.Set("Authorization", "Bearer ¤")',
        "é€😀 token=¤ 😀",
    ],
)
def test_a_labelled_value_goes_and_its_surroundings_stay(redact, template):
    assert redact(template.replace("¤", PASSWORD)) == template.replace("¤", MARKER)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("PASSWORD=¤", "correct.horse.battery"),
        ("password=¤", "a.b-c!d#e$f&g;h,i"),
        ("password: ¤", "swordfish"),
        ("password = ¤", "swordfish"),
        ("password=¤", "123456"),
        ("password: ¤", "пароль-один"),
        ("JWT_SECRET=¤", "my_super_secret_value"),
        ("secret: ¤", "supersecretvalue"),
        ('password = "¤"', 'two \\"quoted\\" words'),
        ("passphrase: ¤", "amber otter river lantern"),
        ('token="¤', "never-closed-1"),
        ("token=¤ next", chars(3000)),
        ('{"secret": "¤"}', "a1." * 400),
        ("postgres://app:¤@db/app", "p@ssw#rd?1"),
        ("postgres://app:¤@db/app", "pa/ss+1"),
        ("https://¤@git.example.com/a.git", HEX),
        ("https://¤:x-oauth-basic@git.example.com/a.git", HEX),
        ("curl -u ¤: https://example.com", HEX),
        ("MAPS_KEY=¤", HEX),
        ("https://example.com/blob?sv=1&sig=¤&se=2", chars(20) + "%2B" + chars(8) + "%3D"),
        ("Cookie: ¤\nAccept: */*", f"theme=dark; sid={HEX}"),
        ("Authorization: Digest ¤", f'username="ci", response="{HEX}"'),
        ("sent bearer ¤ twice", HEX),
        ("got ¤.", GENERATOR["jwt"](random.Random(0))),
        ("https://hooks.slack.com/services/¤", f"T01/B02/{chars(24)}"),
        ("ghp_¤", chars(36)),
        ("log\\nghp_¤", chars(36)),
        ("sk-proj-¤", chars(60)),
        ("try ¤ instead", TOKEN),
        ("acme_live_¤", TOKEN),
    ],
)
def test_the_whole_secret_goes(redact, template, secret):
    assert redact(template.replace("¤", secret)) == template.replace("¤", MARKER)


@pytest.mark.parametrize("kind", GENERATOR["VENDOR_KEYS"])
def test_an_unlabelled_key_goes_and_its_public_prefix_stays(redact, kind):
    prefix, body = GENERATOR["vendor_key"](random.Random(0), kind)
    assert redact(f"use {prefix}{body} here") == f"use {prefix}{MARKER} here"


def test_an_aws_secret_goes_with_its_key_id(redact):
    text = f"ci,AKIA{chars(16, string.ascii_uppercase + '234567')},{chars(17)}/abc/{chars(18)}"
    assert redact(text) == f"ci,AKIA{MARKER},{MARKER}"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " ", "\n+", "\n12:00:01 app | "])
def test_a_private_key_goes_whole(redact, newline):
    assert redact(f"before {newline.join(KEY)} after") == f"before {MARKER} after"


def test_a_private_key_without_its_end_goes_and_the_next_lines_stay(redact):
    assert redact("\n".join([*KEY[:-1], "done", "exit code 1"])) == f"{MARKER}\ndone\nexit code 1"


def test_colour_codes_do_not_shield_a_secret(redact):
    assert redact(f"\x1b[1mtok\x1b[0men={HEX[:9]}\x1b[31m{HEX[9:]}\x1b[0m") == f"token={MARKER}"


@pytest.mark.parametrize("count", [1, 200])
def test_other_copies_of_a_labelled_value_go(redact, count):
    values = [hashlib.md5(bytes([number])).hexdigest() for number in range(count)]
    text = "".join(f"refused /{value}/\nsecret={value}\n" for value in values)
    assert redact(text + HEX) == f"refused /{MARKER}/\nsecret={MARKER}\n" * count + HEX


ORDINARY = f"""\
commit {HEX} (HEAD -> main)
request {UUID} took 4ms
image@sha256:{HEX}{HEX[:24]}
"integrity": "sha512-{DIGEST}"
example.com/mod v1.2.3/go.mod h1:{DIGEST}
ED25519 key fingerprint is SHA256:{DIGEST[:-1]}.
/var/folders/zz/{chars(30, string.ascii_lowercase + string.digits)}/T/tmp.{chars(10)}/a.txt
/tmp/{TOKEN}/out
C:\\Users\\dev\\AppData\\Local\\Temp\\{TOKEN}
dist/index-{TOKEN}.js
memory_{HEX[:32]} toolu_01{chars(22)} call_{chars(24)} ses_{chars(26)}
TestHTTP2ServerHandlesIPv6AndUTF8 test_s3_v2_upload_with_sha256_and_x509 AbstractOAuth2ClientFactoryBean
_ZN4llvm12DenseMapBaseINS_8DenseMapIjjEEE4growEj
pod/api-7d9f8b6c5d-x2k4p x86_64-unknown-linux-gnu task-runner-configuration-v2 sk-learn-compatible-estimators
max_tokens=4096 input_tokens: 1200 token_count=5 cost_per_token=0.002 token: 17
"cache_key": "{HEX}", "key": "{UUID}"
TOKEN=$TOKEN API_KEY="${{API_KEY}}" SECRET=$(cat secret.txt) PASSWORD=%PASSWORD%
echo ${{TOKEN:?required}} ${{SECRET:-}} ${{API_KEY:0:4}}
token: ${{{{ secrets.GITHUB_TOKEN }}}}
password: "{{{{ vault_password }}}}"
api_key=<your-key> --token <token> API_KEY=your_api_key_here KEY=sk-... password=******** token=xxxxxxxx
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" https://example.com
headers = {{"Authorization": f"Bearer {{token}}"}}
postgres://user:${{DB_PASSWORD}}@db:5432/app https://example.com:8080/a@b
def login(token: str, password: SecretStr | None = None, api_key: Optional[str] = None) -> Token:
  password: string;
  token: CancellationToken,
    pub token: Option<String>,
invalid token: expected a name
SyntaxError: Unexpected token: punc
Unexpected token '<' in JSON
FATAL: password authentication failed for user "app"
Access denied for user 'root'@'localhost' (using password: YES)
error: failed to read credentials: permission denied
cat: /etc/passwd: No such file or directory
The bearer token expires, and the password is required.
Authorization: Basic authentication is not supported
token = get_token()
token = tokens[index]
self.api_key = api_key
api_key = os.environ["API_KEY"]
const secret = process.env.SECRET;
token := strings.TrimPrefix(header, "Bearer ")
token = await fetch_token(user)
client = Client(api_key=api_key, token=args.token, password=pw)
password = input("Password: ")
print("token: " + token + " ok")
if token == expected:
Token::Ident(name) => name,
fields = ["user", "password", "email"]
"password": "Enter your password"
fetch(url, {{ credentials: "include" }})
id-token: write
GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account.json PWD=/srv/app
  --token TOKEN   the token to use
docker login --password-stdin; mkdir -p build; docker run -u 1000:1000 -p 80:80 app; mysql -p app
--- PASS: TestParse2Files (0.00s)
proxy_pass http://app:8080;
if line.startswith("{KEY[0]}"):
dev@example.com 10.0.0.7""".splitlines()


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_survives(redact, text):
    assert redact(text) == text


def test_a_certificate_survives(redact):
    text = "\n".join(KEY).replace("RSA PRIVATE KEY", "CERTIFICATE")
    assert redact(text) == text


@pytest.mark.parametrize(
    "private",
    ["a.b+c@mail.example.co.uk", "10.1.2.3", "172.31.0.9", "192.168.1.20", "fd12:3456::1", "fe80::1c2:3ff"],
)
@pytest.mark.parametrize("template", ["from ¤.", "<¤>", "é\\n¤\\n", "[¤]:80"])
def test_addresses_go_only_from_outbound_text(redact, outbound, template, private):
    text = template.replace("¤", private)
    assert (redact(text), outbound(text)) == (text, template.replace("¤", MARKER))


@pytest.mark.parametrize(
    ("template", "private"),
    [
        ("ip-¤.ec2.internal", "10-0-0-5"),
        ("ubuntu@ip-¤:~$", "172-31-4-20"),
        ("¤.default.pod.cluster.local", "10-244-1-7"),
        ("host_¤", "10.0.0.7"),
        ("host_¤_error.log", "192.168.0.7"),
        ("host_¤", "fd12:3456::1"),
        ("?next=http%3A%2F%2F¤%3A80", "10.0.0.7"),
        ("?to=¤&page=2", "bob%40corp.com"),
        ("?to=¤", "bob%2Btag%2540corp.com"),
    ],
)
def test_addresses_inside_names_and_urls_go_from_outbound_text(outbound, template, private):
    assert outbound(template.replace("¤", private)) == template.replace("¤", MARKER)


@pytest.mark.parametrize(
    "text",
    [
        "ip-8-8-8-8.example.com ip-172-32-0-1 log-10-12-25-30.txt 2026-10-10-12-30",
        "version_10.0.0.1 lib_10.1.2.3_amd64.deb lib_10.1.2.3.tar.gz",
        "git%40example.com pkg%401.2.3 logo%402x.png npm%2F%40scope.name",
        "git@example.com:acme/app.git ssh://git@example.com/app org-1@example.com:acme/app.git",
        "pkg@1.2.3 @scope/pkg@2.0.0-rc.next logo@2x.png a@b.transpose(0)",
        "127.0.0.1 ::1 0.0.0.0 8.8.8.8 172.32.0.1 2001:db8::1",
        "v10.1.2.3, version 10.0.0.1, lib==10.3.0.86, 10.0.19041.1, 1.10.0.0.1, 10.1.2.3.4",
        "fd:12:34:56:78:9a face::new",
    ],
)
def test_remotes_versions_and_public_addresses_survive_outbound(outbound, text):
    assert outbound(text) == text


@pytest.mark.parametrize("indirect", [False, True])
def test_planted_secrets_go(redact, indirect):
    cases = list(GENERATOR["planted"](7, 2000, indirect=indirect))
    assert sum(each.is_gone(redact(each.text)) for each in cases) >= 0.99 * len(cases)


FRAGMENTS = [
    *"= : \" ' \\ / @ , ; & ( ) < > . - { } $ é".split(),  # noqa: SIM905
    *(" ", "\n", "\\n", "token", "password", "Bearer ", "Cookie: ", "https://", "curl -u ", "ghp_", "--"),
    *("密码：", "，", "htpasswd -nb a ", "db:5432:a:b:", "sqlplus a/", " || ", ".fill("),
    *(TOKEN, HEX, PASSWORD, MARKER, KEY[0], KEY[1], KEY[-1], "dev@example.com", "10.0.0.7", "word"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_redacting_twice_changes_nothing_more(redact, text):
    once = redact(text)
    assert redact(once) == once


@given(st.text(), st.booleans())
def test_a_secret_goes_whatever_text_comes_first(redact, before, escaped):
    text = f"{before}\npassword={HEX}\n"
    assert HEX not in redact(json.dumps(text) if escaped else text)


@pytest.mark.parametrize(
    ("secret", "template"),
    [
        *(
            (" ".join(chars(5, string.ascii_lowercase, seed) for seed in range(12)), template)
            for template in ('MNEMONIC="¤" make', "cast wallet --mnemonic '¤'", "seed phrase: ¤", '{"mnemonic": "¤"}')
        ),
        *(
            (HEX[:32], template)
            for template in (
                "RPC_URL=https://host.example/v3/¤ make",
                "curl wss://host.example/ws/v3/¤",
                "forge test --fork-url https://a.host.example/¤/",
                "curl 'https://host.example/weather?q=Oslo&appid=¤&units=metric'",
                "wandb login --relogin ¤",
                "squ_¤",
                "bkua_¤",
                "HRKU-¤",
            )
        ),
        (chars(12), "npg_¤"),
        *(
            (PASSWORD, template)
            for template in (
                "aws ssm put-parameter --name /db --type SecureString --value ¤",
                "aws ssm put-parameter --value '¤' --name /db --type SecureString",
                "aws secretsmanager create-secret --name db --secret-string ¤",
                "az keyvault secret set --name db --value ¤",
                "kubectl create secret generic db --from-literal=main=¤",
                'dotnet user-secrets set "Db:Main" "¤" --project api',
                'sudo -S apt update <<< "¤"',
                "sudo -S <<< ¤ apt update",
                "printf '%s' ¤ | gh secret set DB",
                "echo ¤ | sudo -kS true",
                "security unlock-keychain -p ¤ login.keychain",
                "redis-cli AUTH ¤",
                "redis-cli -h db auth default ¤",
                "ssh-keygen -t ed25519 -N '¤' -f id",
            )
        ),
    ],
)
def test_a_secret_known_by_its_command_place_or_prefix_is_hidden_and_nothing_else(redact, secret, template):
    assert redact(template.replace("¤", secret)) == template.replace("¤", MARKER)


@pytest.mark.parametrize(
    "text",
    [
        "aws ssm put-parameter --name /region --type String --value eu-west-1",
        "ssh-keygen -t ed25519 -N '' -f id_ed25519",
        "Run wandb login before training, and redis-cli AUTH when the server asks",
        "the mnemonic is derived from the wallet, and never stored in a file of the repository",
        f"REPO_URL=https://host.example/acme/shop/commit/{HEX}",
        "API_URL=https://host.example/v1/customer-payment-methods",
        "grep -c x <<< words; sudo -S true <<< $PASSWORD",
    ],
)
def test_the_same_commands_without_a_secret_stay(redact, text):
    assert redact(text) == text
