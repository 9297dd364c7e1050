"""Every setting, each read from a `GATEWAY_*` variable, or `NEO4J_*` for a server of one's own."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from graph_store.address import Address
from graph_store.errors import SetupError


def _comma_separated(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaSeparated = BeforeValidator(_comma_separated)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GATEWAY_", env_ignore_empty=True, populate_by_name=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    demo: bool = False
    workers: PositiveInt = 1
    path_prefix: str = Field("", pattern=r"^[A-Za-z0-9_~./-]*$")
    log_format: Literal["text", "json"] = "text"
    allowed_origins: Annotated[list[str], NoDecode, CommaSeparated] = []

    admin_token: SecretStr | None = None
    admin_token_file: Path | None = None
    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    oidc_name_claim: str = "sub"
    oidc_role_claim: str = "roles"
    oidc_role_prefix: str = ""

    data_dir: Path = platformdirs.user_data_path("lineage-gateway")
    cache_dir: Path = platformdirs.user_cache_path("lineage-gateway")
    maven_url: str | None = None
    neo4j_heap: str = "1g"
    neo4j_page_cache: str = "512m"

    neo4j_uri: str | None = Field(None, validation_alias="NEO4J_URI")
    neo4j_username: str = Field("neo4j", validation_alias="NEO4J_USERNAME")
    neo4j_password: SecretStr = Field(SecretStr(""), validation_alias="NEO4J_PASSWORD")
    neo4j_database: str = Field("neo4j", validation_alias="NEO4J_DATABASE")
    read_from_replicas: bool = False

    max_body_bytes: PositiveInt = 64 * 2**20
    max_buffered_bytes: PositiveInt = 256 * 2**20
    body_timeout_seconds: float = Field(5, gt=0)
    max_batch_events: PositiveInt = 50_000
    max_json_values: PositiveInt = 5_000_000
    max_json_depth: int = Field(200, ge=1, le=250)
    max_name_length: PositiveInt = 4096
    max_future_hours: NonNegativeFloat = 24
    max_queued_events: PositiveInt = 20_000
    max_page_size: PositiveInt = 1000
    max_walk_depth: PositiveInt = 100
    max_walk_nodes: PositiveInt = 50_000
    max_query_depth: PositiveInt = 20
    max_query_cost: PositiveInt = 1_000_000
    max_answer_bytes: PositiveInt = 128 * 2**20
    max_subscriptions: PositiveInt = 5000
    subscriber_timeout_seconds: float = Field(10, gt=0)
    kept_transitions: PositiveInt = 250_000
    query_timeout_seconds: float = Field(30, gt=0)

    retention_delay_hours: float = Field(24, ge=0, le=100_000)
    sweep_interval_seconds: float = Field(3600, gt=0, le=10**8)
    sweep_lease_seconds: float = Field(120, gt=0, le=10**8)

    storage_roots: Annotated[list[Path], NoDecode, CommaSeparated] = []
    min_file_age_seconds: NonNegativeFloat = 3600

    @property
    def own_neo4j(self) -> Address | None:
        """The user's own server; None means the private one."""
        if self.neo4j_uri is None:
            return None
        password = self.neo4j_password.get_secret_value()
        return Address(self.neo4j_uri, self.neo4j_username, password, self.neo4j_database)


def load_settings(**flags: Any) -> Settings:
    """The settings from the environment, overridden by those flags that were given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        variable = name if name.isupper() else f"GATEWAY_{name.upper()}"
        raise SetupError(f"{variable} is not valid: {problem['msg']}.") from None
