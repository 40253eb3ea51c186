"""What the operator wrote after `llm:`. No error repeats a value, since it might be a key."""

import re
from pathlib import PureWindowsPath
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from arena.core.data import Model
from arena.core.errors import InputError, naming

_PATH = re.compile(r"[/~.]|[A-Za-z]:/|.*\\|.*\.gguf$")


class Options(Model):
    model_config = ConfigDict(strict=False, allow_inf_nan=False)

    label: str | None = Field(None, min_length=1, max_length=64)
    persona: str = ""
    template: str | None = Field(None, min_length=1)
    notes: bool = False
    workflow: bool = False
    redrafts: int = Field(10, ge=0, le=10)
    decay: float = Field(0, ge=0, le=1)
    history: int = Field(0, ge=0)
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    budget: int | None = Field(None, ge=1)
    constrain: bool = False
    base_url: str | None = None
    key_env: str | None = None

    @model_validator(mode="after")
    def _tunes_only_what_is_on(self) -> Self:
        if self.model_fields_set & {"redrafts", "decay"} and not self.workflow:
            raise ValueError("redrafts and decay need workflow=true")
        return self

    @field_validator("base_url")
    @classmethod
    def _is_plain_address(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or not url.isprintable():
            raise ValueError("give an address such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it takes no password or query; name a key's variable with key_env")
        return url

    @field_validator("key_env")
    @classmethod
    def _is_variable(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, in capitals, not the key")
        return name


class Spec(NamedTuple):
    provider: str
    model: str
    options: Options

    @property
    def label(self) -> str:
        """It is published, and a local server's model is often named by its file."""
        name = PureWindowsPath(self.model).name if _PATH.match(self.model) else self.model
        return self.options.label or name or self.provider


def read_spec(written: str) -> Spec:
    name, _, query = written.partition("?")
    provider, _, model = name.partition(":")
    if not provider or not model:
        raise InputError("name a model as llm:PROVIDER:MODEL, or llm:local:MODEL?base_url=URL")
    given: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        option, has_value, value = pair.partition("=")
        if not has_value or option in given:
            raise InputError("llm: give each option once, as ?name=value&name=value (%26 is an &)")
        given[option] = unquote(value)
    with naming("llm"):
        return Spec(provider, model, Options.read(given, "option"))
