"""The bodies of requests and answers, from which the OpenAPI description is made."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from nestner.analysis.explain import Explanation

MAX_TEXTS = 10_000
MAX_EXPLAINED = 20_000


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TagRequest(_Request):
    texts: Annotated[list[str], Field(max_length=MAX_TEXTS)]


class TextRequest(_Request):
    text: str


class ExplainRequest(TextRequest):
    span: Annotated[
        tuple[StrictInt, StrictInt] | None,
        Field(description="The start and end of the one span to explain. Default: every entity."),
    ] = None


class Entity(BaseModel):
    start: Annotated[int, Field(description="In code points.")]
    end: Annotated[int, Field(description="Exclusive.")]
    label: str
    text: str
    score: float


class Document(BaseModel):
    text: str
    entities: list[Entity]


class TagAnswer(BaseModel):
    documents: list[Document]


class ExplainAnswer(BaseModel):
    spans: list[Explanation]


class ModelAnswer(BaseModel):
    family: str
    labels: list[str]
    language: str
    max_width: int
    overlap: str
    limits: dict[str, int]


class Refusal(BaseModel):
    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body is not JSON in UTF-8.",
        401: "The token is missing or wrong.",
        413: "The body is too large.",
        422: "The body is not as described.",
        503: "The queue is full. Try again.",
    }.items()
}
