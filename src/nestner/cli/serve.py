import os
from typing import Annotated

from typer import Option

from nestner.cli.options import Model
from nestner.errors import NestnerError, require


def serve(
    model: Model = None,
    host: Annotated[str, Option("--host", metavar="HOST", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535)] = 8000,
    max_body: Annotated[int, Option(metavar="BYTES", min=1, help="A larger request gets 413.")] = 2
    ** 21,
    max_queue: Annotated[
        int, Option(metavar="N", min=1, help="With so many of its size waiting, one gets 503.")
    ] = 128,
) -> None:
    """Tag over HTTP, and in a web page. If NESTNER_TOKEN is set, clients must send it."""
    require("serve", "fastapi", "uvicorn", job="Serving")
    from nestner.hub import locate
    from nestner.recognizer import open_model
    from nestner.server.app import make_app
    from nestner.server.listen import listen

    token = os.environ.get("NESTNER_TOKEN")
    if token is not None and not (token := token.strip()):
        raise NestnerError("NESTNER_TOKEN is empty. Give it a value, or unset it to serve anyone.")
    app = make_app(open_model(locate(model)), token=token, max_body=max_body, max_queue=max_queue)
    listen(app, host, port, is_open=token is None)
