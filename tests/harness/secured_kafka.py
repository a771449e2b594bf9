"""A real Kafka with TLS, SASL and ACLs, beside the plain listener that tests set it up through."""

from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness.kafka import Kafka
from harness.pki import Authority
from harness.topics import TIMEOUT_SECONDS

# It may do anything, by any mechanism or as a certificate's common name.
USER = "admin"
PASSWORD = "kafka pass=word, 7"

_MODULES = "org.apache.kafka.common.security"
_LOGINS = {
    "plain": f'plain.PlainLoginModule required user_{USER}="{PASSWORD}"',
    "scram-sha-512": "scram.ScramLoginModule required",
    # It takes any unsigned JWT that has not expired.
    "oauthbearer": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="b"',
}


class SecuredKafka(Kafka):
    """`mutual_tls` and `sasl` are the addresses of its secured listeners."""

    def __init__(self) -> None:
        super().__init__()
        self.mutual_tls = self._add_listener("MUTUAL", "SSL")
        self.sasl = self._add_listener("SASL", "SASL_SSL")
        self._keystore = self._folder / "keystore.pem"
        self.ca = self._folder / "ca.crt"
        self.settings |= {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(self._keystore),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(self.ca),
            "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]*).*$/$1/",
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.sasl.sasl.enabled.mechanisms": ",".join(_LOGINS).upper(),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{USER}",
        }
        for mechanism, login in _LOGINS.items():
            key = f"listener.name.sasl.{mechanism}.sasl.jaas.config"
            self.settings[key] = f"{_MODULES}.{login};"
        self.replace_authority()

    def replace_authority(self) -> None:
        """From its next start it has a certificate from a new CA, and trusts only that one."""
        self.authority = Authority()
        own = self.authority.issue("broker")
        self._keystore.write_bytes(own["tls.key"] + own["tls.crt"])
        self.ca.write_bytes(self.authority.pem)

    def start(self) -> None:
        super().start()
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(USER, scram, PASSWORD.encode())
        admin = self.topics.admin()
        admin.alter_user_scram_credentials([user])[USER].result(TIMEOUT_SECONDS)

    def allow(self, user: str, topic_prefix: str, group_prefix: str) -> None:
        """Lets the user read, write and describe those topics, and join those groups."""
        rights = [
            (ResourceType.TOPIC, topic_prefix, AclOperation.READ),
            (ResourceType.TOPIC, topic_prefix, AclOperation.WRITE),
            (ResourceType.TOPIC, topic_prefix, AclOperation.DESCRIBE),
            (ResourceType.GROUP, group_prefix, AclOperation.READ),
        ]
        prefixed, allowed = ResourcePatternType.PREFIXED, AclPermissionType.ALLOW
        bindings = [
            AclBinding(kind, prefix, prefixed, f"User:{user}", "*", operation, allowed)
            for kind, prefix, operation in rights
        ]
        admin = self.topics.admin()
        for answer in admin.create_acls(bindings).values():
            answer.result(TIMEOUT_SECONDS)

    def _add_listener(self, name: str, protocol: str) -> str:
        address = self._reserve().address
        for key in ("listeners", "advertised.listeners"):
            self.settings[key] += f",{name}://{address}"
        self.settings["listener.security.protocol.map"] += f",{name}:{protocol}"
        return address
