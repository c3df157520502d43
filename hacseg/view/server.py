"""`hacseg serve`: a read-only web server over an output's newest run."""

import ipaddress
import logging
import socket
import sys
from collections.abc import Sequence
from typing import Any

import flask
import waitress
from werkzeug.exceptions import HTTPException

from hacseg.errors import HacsegError, InputError, SettingsError
from hacseg.retrieval.following import Follower
from hacseg.retrieval.output import SearchableOutput
from hacseg.view import json_api, served_pages
from hacseg.view.pages import output_name, render
from hacseg.view.requests import FOLLOWER

_LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Cache-Control": "no-cache",  # the next run may change any page
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(output: SearchableOutput, hosts: Sequence[str] = ()) -> flask.Flask:
    """The WSGI application. It answers only to local names and to `hosts`.

    Otherwise any web page could read the documents, by pointing its own name at this machine.
    """
    app = flask.Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = [*_LOCAL_NAMES, *hosts]
    app.extensions[FOLLOWER] = Follower(output, served_pages.warm_up)
    app.register_blueprint(served_pages.routes)
    app.register_blueprint(json_api.routes)

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Any:
        if flask.request.routing_exception is error and error.code == 400:
            return "This server does not answer to that name: see --allow-host.\n", 400
        return _failure(error.name, error.description, error.code or 500, output)

    @app.errorhandler(HacsegError)
    @app.errorhandler(OSError)
    def own_error(error: Exception) -> Any:
        status = 400 if isinstance(error, InputError | SettingsError) else 500
        return _failure("That did not work", str(error), status, output)

    return app


def serve(output: SearchableOutput, host: str, port: int, hosts: Sequence[str]) -> None:
    """Bring the index up to date, then answer until interrupted. Port 0 picks a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise HacsegError(f"cannot listen on {host}, port {port} (see --port): {error}") from error
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    name = socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
    if not bound.is_loopback:
        print("hacseg: anyone who can reach this port can read every document", file=sys.stderr)
    app = create_app(output, [name, *hosts])
    app.extensions[FOLLOWER].snapshot()
    print(f"Serving run {output.run} at http://{name}:{port}/ (Ctrl-C stops it)", flush=True)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short wait
    waitress.serve(app, sockets=[listener], ident="hacseg", max_request_body_size=0)


def _failure(title: str, message: str | None, status: int, output: SearchableOutput) -> Any:
    if flask.request.path.startswith("/api/"):
        return {"error": message}, status
    return render("error", title=title, error=message, name=output_name(output)), status
