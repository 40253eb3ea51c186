"""Makes the arena's agent card, signed with its key."""

from importlib.metadata import version
from typing import Any

from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentSkill
from a2a.utils.signing import create_agent_card_signer

from arena.server.a2a.routes import describe_access
from arena.server.operations.dispatch import HOW_TO_PLAY, Operations

EXTENSION_URI = "urn:negotiation-arena:protocol:1"


def signed_card(operations: Operations, url: str, needs_token: bool) -> AgentCard:
    key = operations.service.store.key
    extension = AgentExtension(
        uri=EXTENSION_URI,
        description='A request is a data part {"op": SKILL_ID, ...arguments}. A seat is a task.',
    )
    extension.params.update({"key": key.public.text, "log": operations.service.store.origin})
    card = AgentCard(
        name="Negotiation Arena",
        description=HOW_TO_PLAY,
        version=version("negotiation-arena"),
        capabilities=AgentCapabilities(streaming=True, extensions=[extension]),
        skills=[
            AgentSkill(
                id=name,
                name=name,
                description=f"{operation.description} It takes: "
                + ", ".join(operation.schema["properties"]),
                tags=["negotiation"],
            )
            for name, operation in operations.by_name.items()
        ],
    )
    describe_access(card, url, needs_token)
    # The SDK's type asks for a "jku", but JOSE allows no null there.
    header: Any = {"kid": key.public.fingerprint, "alg": "EdDSA", "typ": "JOSE"}
    return create_agent_card_signer(key.pem, header)(card)
