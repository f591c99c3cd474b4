"""The routes."""

from importlib.metadata import version
from importlib.resources import files

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from nestner import bands
from nestner.analysis.explain import Explanation, explain
from nestner.codecs.families import family_of
from nestner.document import Document
from nestner.errors import NestnerError, located
from nestner.formats.jsonl import to_record
from nestner.recognizer import Model
from nestner.server import schemas
from nestner.server.gate import Gate
from nestner.server.lanes import BusyError, Lanes

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
}
_PAGE_FILES = {
    "/": ("server/page/index.html", "text/html"),
    "/page/page.js": ("server/page/page.js", "text/javascript"),
    "/page/page.css": ("server/page/page.css", "text/css"),
    "/page/bands.css": ("bands.css", "text/css"),
}


def make_app(model: Model, *, token: str | None, max_body: int, max_queue: int) -> FastAPI:
    # FastAPI's own pages load scripts from another site.
    app = FastAPI(title="nestner", version=version("nestner"), docs_url=None, redoc_url=None)
    app.add_middleware(Gate, token=token, max_body=max_body)
    for kind in (RequestValidationError, NestnerError, BusyError):
        app.add_exception_handler(kind, _refusal)
    # The gate checks the token. This only puts it into the OpenAPI description.
    security = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(
        _model_routes(model, max_body=max_body, max_queue=max_queue),
        dependencies=security,
        responses=schemas.REFUSALS,
    )

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    async def page_file(request: Request) -> Response:
        name, media_type = _PAGE_FILES[request.scope["route"].path]
        content = (files("nestner") / name).read_bytes()
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

    for path in _PAGE_FILES:
        app.get(path, include_in_schema=False)(page_file)
    return app


def _model_routes(model: Model, *, max_body: int, max_queue: int) -> APIRouter:
    def tag_all(documents: list[Document]) -> list[dict[str, object]]:
        return list(map(to_record, model.tag(documents)))

    def explain_all(requests: list[schemas.ExplainRequest]) -> list[list[Explanation]]:
        return [explain(model, one.text, span=one.span) for one in requests]

    def draw_all(texts: list[str]) -> list[dict[str, object]]:
        tagged = model.tag(texts)
        return [{"document": to_record(d), "html": bands.draw(d, buttons=True)} for d in tagged]

    tagging = Lanes(tag_all, max_waiting=max_queue)
    explaining = Lanes(explain_all, max_waiting=max_queue)
    drawing = Lanes(draw_all, max_waiting=max_queue)
    router = APIRouter()

    @router.post("/v1/tag", response_model=schemas.TagAnswer)
    async def tag(request: schemas.TagRequest) -> Response:
        """The entities of each text, in order."""
        documents = []
        for index, text in enumerate(request.texts):
            with located(f"texts[{index}]"):
                documents.append(Document(text))
        size = sum(len(text) + 1 for text in request.texts)
        return JSONResponse({"documents": await tagging.submit(documents, size)})

    @router.post("/v1/explain")
    async def explain_text(request: schemas.ExplainRequest) -> schemas.ExplainAnswer:
        """Why the model finds each entity of a text, or what it makes of one span."""
        if request.span is None and len(request.text) > schemas.MAX_EXPLAINED:
            raise NestnerError(
                f"To explain every entity, the text may have {schemas.MAX_EXPLAINED:,} characters. "
                "Name a span, or send less."
            )
        [spans] = await explaining.submit([request], len(request.text))
        return schemas.ExplainAnswer(spans=spans)

    @router.get("/v1/model")
    async def describe_model() -> schemas.ModelAnswer:
        """The model's types, and the server's limits."""
        spec = model.spec
        return schemas.ModelAnswer(
            family=family_of(spec),
            labels=sorted(spec.labels),
            language=spec.config.language,
            max_width=spec.max_width,
            overlap=spec.overlap,
            limits={"max_body": max_body, "max_texts": schemas.MAX_TEXTS, "max_queue": max_queue},
        )

    @router.post("/page/draw", include_in_schema=False)
    async def draw(request: schemas.TextRequest) -> Response:
        [answer] = await drawing.submit([request.text], len(request.text))
        return JSONResponse(answer)

    return router


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, BusyError):
        detail = "Too many requests are waiting. Try again, or raise --max-queue."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})
    detail = str(error) if isinstance(error, NestnerError) else ""
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        detail = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
        if isinstance(error.body, bytes):
            detail = "Send JSON, with the header 'Content-Type: application/json'."
    # A request can hold half a character, which UTF-8 cannot.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
