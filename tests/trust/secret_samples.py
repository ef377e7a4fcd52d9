r"""The list that the rules were tuned on. In a line, § stands for the secret and ¶ for a line break."""

import base64
import hashlib

PASSWORDS = ["Summer(2024)!x", "hunter22", "Tr0ub4dor&3", "k9#Vq2!mZx", "ab9/Kq2+x", "Blue-Otter-77", "p@ssW0rd!"]

PASSWORD_FORMS = r"""
DB_PASSWORD=§
export PGPASSWORD='§' && psql
MYSQL_PWD=§ mysql -h db
DB_PASSWORD_PROD=§
SMTP_PASS="§"
$env:DB_PASSWORD = "§"
setx DB_PASSWORD §
docker run -e POSTGRES_PASSWORD=§ -p 5432:5432 postgres
mysql -u root -p§ shop
mysqldump -h db \¶  -p'§' shop
curl -u admin:§ https://example.com/api
curl -s --user "ana@example.com:§" https://example.com
wget --http-password=§ https://example.com
sshpass -p '§' ssh -p 2222 root@host
docker login -u ci -p § registry.example.com
echo '§' | docker login -u ci --password-stdin
echo "root:§" | chpasswd
echo § | sudo -S reboot
az login --service-principal -u app --password § --tenant t
redis-cli -h cache -a § ping
mongosh -u app -p § shop
sqlcmd -S db -U sa -P '§'
ldapsearch -x -D cn=admin -w § -b dc=example
smbclient //files/share -U 'ana%§'
openssl pkcs12 -export -passout pass:§
keytool -list -storepass § -keystore app.jks
htpasswd -bc .htpasswd ana §
rabbitmqctl add_user app §
unzip -P § backup.zip
kubectl create secret generic db --from-literal=password=§
helm install db --set auth.rootPassword=§,replicas=2
java -Dspring.datasource.password=§ -jar app.jar
ConvertTo-SecureString "§" -AsPlainText -Force
nmcli dev wifi connect Office password §
postgres://app:§@db:5432/shop
mongodb+srv://app:§@cluster0.example.net/shop?retryWrites=true
redis://:§@cache:6379/0
app:§@tcp(db:3306)/shop
jdbc:mysql://db/shop?user=app&password=§&ssl=true
Server=db;User Id=sa;Password=§;Encrypt=true
host=db user=app password=§ sslmode=require
db.internal:5432:shop:app:§
machine example.com login ana password §
machine example.com¶  login ana¶  password §
CREATE ROLE app WITH LOGIN PASSWORD '§';
alter user app with password '§';
CREATE USER 'app'@'%' IDENTIFIED BY '§';
ALTER USER root IDENTIFIED WITH mysql_native_password BY '§';
CREATE LOGIN app WITH PASSWORD = N'§';
SET PASSWORD FOR 'app'@'%' = PASSWORD('§');
db:¶  password: §¶  port: 5432
- name: DB_PASSWORD¶  value: "§"
password: >-¶  §
POSTGRES_PASSWORD: ${DB_PASSWORD:-§}
[client]¶password = §
requirepass §
{"user": "app", "password": "§"}
{"name": "DB_PASSWORD", "value": "§"}
<password>§</password>
<wsse:Password Type="PasswordText">§</wsse:Password>
<password><![CDATA[§]]></password>
<add key="SmtpPassword" value="§" />
<property name="hibernate.connection.password">§</property>
<key>Password</key>¶<string>§</string>
<user username="tomcat" password="§"/>
ENV DB_PASSWORD §
ARG ADMIN_PASSWORD=§
variable "db_password" {¶  default = "§"¶}
define('DB_PASSWORD', '§');
#define WIFI_PASSWORD "§"
const PASSWORD: &str = "§";
var dbPassword string = "§"
char password[] = "§";
dataSource.setPassword("§");
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
requests.get(url, auth=("ana", "§"))
smtp.login("ana@example.com", "§")
DriverManager.getConnection(url, "app", "§")
'password' => '§',
storePassword "§"
| Password | § |
the admin password is §
The password for the staging database is §, do not share it.
I changed the root password to § yesterday.
Password for db.example.com: §
The wifi password is "§".
Log in with admin / §
creds: admin:§
Use password § for now.
Das Passwort für den Server lautet §
Le mot de passe est §
La contraseña del servidor es §
A senha do banco é §
Het wachtwoord is §
Пароль от базы: §
数据库密码是§，请保密
パスワードは§です
비밀번호는 § 입니다
root pw: §
pw is §
user: ana, pass: §
The Grafana admin password's §
My password is: §
The temporary password I gave her was §
Staging password (rotated in May): §
§ is the password for the router.
The password, by the way, is §
Le mot de passe de la base est : §
Das Admin-Passwort ist §.
Das Datenbankpasswort ist §
La password del server è §
Hasło do bazy to §
Пароль администратора — §
Lösenordet är §
管理员密码：§
-e "SA_PASSWORD=§"
mysql --password=§ -u root
mysql -uroot -p§ -e 'select 1'
psql "postgresql://app:§@db/shop"
git clone https://ana:§@example.com/app.git
export http_proxy=http://CORP\ana:§@proxy:8080
New-LocalUser ana -Password '§'
net user ana § /add
net use Z: \\files\share /user:ana §
mount -t cifs //files/share /mnt -o username=ana,password=§
gpg --batch --passphrase § -d file.gpg
sqlplus scott/'§'@orcl
signtool sign /f cert.pfx /p § app.exe
security unlock-keychain -p § build.keychain
xfreerdp /u:ana /p:§ /v:host
mc alias set store https://example.com admin §
ansible-playbook site.yml -e "ansible_become_pass=§"
redis-server --requirepass §
AUTH §
CONFIG SET requirepass "§"
db.createUser({user: "app", pwd: "§"})
CREATE USER app PASSWORD '§' VALID UNTIL 'infinity';
CREATE USER app IDENTIFIED BY "§";
INSERT INTO users (name, password) VALUES ('ana', '§');
UPDATE users SET password = crypt('§', gen_salt('bf'));
enable secret §
username admin password 0 §
wpa_passphrase=§
psk="§"
rootpw §
RUN echo 'root:§' | chpasswd
      - MYSQL_ROOT_PASSWORD=§
my $password = '§';
val password: String = "§"
cfg.Password = []byte("§")
let password = String::from("§");
new PasswordAuthentication("ana", "§".toCharArray())
:password => "§"
page.fill('#password', '§')
{\"password\":\"§\"}
username=ana&password=§
"""

KEY_FORMS = r"""
API_KEY_2=§
AZURE_OPENAI_KEY=§
APP_KEY=base64:§
SECRET_KEY_BASE=§
GITHUB_PAT=§
//registry.example.com/:_authToken=§
aws configure set aws_secret_access_key §
kubeadm join host:6443 --token § --v 2
gh secret set DEPLOY --body "§"
vault login §
git clone https://§@example.com/team/app.git
https://example.com/map?key=§&zoom=2
https://example.com/blob?sv=2022-11-02&sig=§
AccountName=shop;AccountKey=§;EndpointSuffix=example.net
curl -H "X-Api-Key: §" https://example.com
Authorization: §
Authorization: ApiKey §
Authorization: Basic §
Ocp-Apim-Subscription-Key: §
PRIVATE-TOKEN: §
Cookie: theme=dark; sessionid=§
Set-Cookie: remember_me=§; HttpOnly
{"auths": {"example.com": {"auth": "§"}}}
client-key-data: §
<ClientSecret>§</ClientSecret>
req.Header.Set("X-Api-Key", "§")
apiKey := "§"
api_key <- "§"
SECRET = b"§"
The API key is §.
Here is my token for the staging cluster: §
Use the token § until Friday.
Der API-Schlüssel ist §
Datadog key: §
our Stripe webhook secret is §
the secret for signing cookies is §
token for prod -> §
openai.api_key = "§"
client = Client(key="§")
headers = {"Authorization": "Token §"}
headers: { 'x-functions-key': '§' }
?client_id=app&client_secret=§&grant_type=code
SENTRY_DSN=https://§@o1.ingest.example.com/1
curl -u §: https://example.com
curl -u "api:§" https://example.com
curl -b 'PHPSESSID=§' https://example.com
export TF_VAR_do_token=§
TF_TOKEN_app_example_io=§
[Interface]¶PrivateKey = §
sonar.login=§
ngrok config add-authtoken §
gem push --key § app.gem
dotnet nuget push app.nupkg -k § -s feed
define( 'AUTH_SALT', '§' );
API_KEYS = ["§"]
tokens:¶  - §
(def api-key "§")
#define API_KEY "§"
NSString *apiKey = @"§";
<meta-data android:name="com.example.API_KEY" android:value="§"/>
fly secrets set SESSION_SECRET=§
Mein Token lautet §
Here's the key:¶§
"""

LOOK_ALIKE_LINES = r"""
RESET_PASSWORD = "reset_password"
FORGOT_PASSWORD = "auth/forgotPassword"
ACCESS_TOKEN = "access_token"
INVALID_TOKEN = "E_INVALID_TOKEN"
CHANGE_PASSWORD: 'change-password',
"@inquirer/password": "^4.0.10"
"jsonwebtoken": "9.0.2-beta.1"
"js-tokens": "^3.0.0 || ^4.0.0"
{"password": "Passwort"}
{"password": "Mot de passe"}
{"password": "Contraseña"}
{"password": "Nenosiri"}
{"confirm_password": "Passwort bestätigen"}
{"password": "wachtwoord"}
{"password": "required|min:8"}
token = b64token
token = base64Token
token = jwt.encode(payload, key, algorithm="HS256")
password = form.password2.data
password = password1
password = request.POST["password"]
PASSWORD=os.environ["DB_PASSWORD"]
password: z.string().min(8),
password: SecretStr
password: Option<String>,
password VARCHAR(255) NOT NULL
password = models.CharField(max_length=128)
const token = await getToken(user1);
self.api_key = api_key
fields = ["password", "address1"]
getSecret("prod-db-2024")
password_hash = "5f4dcc3b5aa765d61d8327deb882cf99"
password: $2b$12$R9h/cIPz0gi.URNNX3kh2OPST9/PgBkqquzi
password: ENC(G6N718UuyPE5bHyWKyuLQSm02auQPUtm)
password: !vault |
password: "{{ vault_db_password }}"
password: <%= ENV['DB_PASSWORD'] %>
password_file: /run/secrets/db2
PASSWORD_MIN_LENGTH=12
PASSWORD_ENCODER=argon2id
TOKEN_URL=https://example.com/oauth2/token
secretName: tls-cert-2024
existingSecret: postgres-auth-v2
secretKeyRef:¶  name: db¶  key: password
- name: DB_PASSWORD¶  valueFrom:
id-token: write
key: ${{ runner.os }}-node-${{ hashFiles('package-lock.json') }}
cache_key = "9f86d081884c7d659a2feaa0c55ad015"
Idempotency-Key: 550e8400-e29b-41d4-a716-446655440000
session_id: 550e8400-e29b-41d4-a716-446655440000
public_key = "MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrB"
key = "reports/2024/q1.csv"
credentials: 'same-origin'
auth: oauth2
proxy_pass http://backend1:8080;
mysql -u root -p shop
mysql -P3306 -p"$MYSQL_PWD"
docker run --name mysql -p3306:3306 mysql:8
docker run -u 1000:1000 app
docker login -u ci --password-stdin
curl -u "$USER:$TOKEN" https://example.com
curl -u user:password https://example.com
ssh -p 2222 root@host
mkdir -p build2024
Use the --password option to set it.
psql --password --host db1
openssl rsa -passin env:KEY_PASS
https://example.com:8443/users/@ana
ssh://git@example.com:22/team/app.git
CREATE USER app WITH PASSWORD '<password>';
ALTER USER app WITH PASSWORD :'pw';
UPDATE users SET password = $1 WHERE id = $2
<password>${env.DB_PASSWORD}</password>
<label for="password">Password</label>
<input type="password" name="password" autocomplete="current-password">
<string name="password">Kennwort</string>
ARG NPM_TOKEN¶RUN npm ci
Authorization: Bearer <token>
Cookie: theme=dark; lang=en-US
The password is stored in 1Password.
The password is SHA-256 hashed.
The password is base64-encoded.
The password is case-sensitive.
The password must be 12+ characters.
The password policy is NIST-800-63B.
The password for staging is in the vault.
The password was changed on 2024-03-01.
Fixed the password bug in commit 3fa9c1d.
The token is valid for 3600s.
The primary key is user_id2.
Pass int64_t to the function.
Das Passwort ist abgelaufen.
Le mot de passe est obligatoire.
密码是必填项
See login page at auth/login2.html
password: process.env.DB_PASSWORD!,
  password: hashedPassword
  password: string;
  token: ghToken
password = args.password or getpass()
PASSWORD_REGEX = "^(?=.*[A-Z]).{8,}$"
password: /^(?=.*\d).{8,}$/,
"password": "^[a-zA-Z0-9]{8,}$"
{"password": "Şifre"}
{"password": "Пароль"}
{"password": "Wachtwoord vergeten?"}
{"forgotPassword": "Forgot?"}
{"resetPassword": "zurücksetzen"}
{"token": "Jeton d'accès"}
API_KEY=sk-...
API_KEY=sk-1234abcd…
API_KEY=REPLACE_WITH_KEY
API_KEY=YourApiKeyGoesHere
DB_PASSWORD=%DB_PASSWORD%
DB_PASSWORD=`cat /run/secrets/db`
DB_PASSWORD=$env:DB_PASS2
DB_PASSWORD=${DB_PASSWORD:?must be set}
password = var.db_password
password = random_password.db[0].result
password: !secret db_password2
password = data.aws_secretsmanager_secret_version.db1.secret_string
secret = "projects/123456/secrets/db/versions/2"
AWS_KMS_KEY=alias/app-2024
SSH_KEY=~/.ssh/id_ed25519
GPG_SIGNING_KEY=3AA5C34371567BD2
signingkey = 3AA5C34371567BD2
"key": "Ctrl+Shift+F12"
token: "T_STRING"
tokenizer = "cl100k_base"
token = "cl100k_base"
auth = "OAuth2PasswordBearer"
token: OAuth2Token
secret: Base64UrlString
apiKey: ApiKeyV2,
password: Argon2Hash
bypass = "rule42abc"
compass = "north123"
passed=1234567
pin = GPIO_NUM_4
PIN = "GPIO17_OUT"
Pin numpy==1.26.4 for now.
Pin actions/checkout@8f4b7f84864484a7bf31766abe9204da3cbe65b3
The token is a JWT signed with RS256.
The secret is named prod-db-2024.
The password is bcrypt-hashed.
The password is `required`.
The password field is input#pw2.
Password reset: see PR #1234.
The password for user42 is unknown.
Reset the password for user42.
The key is 32-bytes-long.
The session is 7c9e6679-7425-40de-944b-e07fc1f90ae7.
Login fails on node1:port8080
curl --user-agent "Mozilla:5.0x" https://example.com
zip -r app.zip build
git commit -m "fix password reset"
grep -r "password=" src2/
kubectl get secret db-creds-2024 -o yaml
kubectl create secret tls web-tls2 --key tls.key
docker build --secret id=npm,src=.npmrc2 .
--token-file /var/run/token2
gcloud secrets versions access latest --secret=db-prod-2024
arn:aws:iam::123456789012:role/app
PASSWORD = "PASSWORD"
PASSWORD = 0x000010
Password = auto()
"""


def _lines(block):
    return [line.replace("¶", "\n") for line in block.strip().splitlines()]


def forms():
    """Each form with three of the passwords, or with a key in hex and in base64, as (text with §, secret)."""
    for number, form in enumerate(_lines(PASSWORD_FORMS)):
        for step in range(3):
            yield form, PASSWORDS[(number + 2 * step) % len(PASSWORDS)]
    for form in _lines(KEY_FORMS):
        digest = hashlib.sha256(form.encode()).digest()
        yield form, digest.hex()[:32]
        yield form, base64.b64encode(digest[:30], b"Qz").decode()


LOOK_ALIKES = _lines(LOOK_ALIKE_LINES)
