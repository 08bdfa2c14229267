"""What every request must pass, and the headers that every answer carries."""

from urllib.parse import urlencode, urlsplit

from flask import Response, abort, g, redirect, request
from werkzeug.wrappers import Request
from werkzeug.wrappers import Response as AnyResponse

from ..hub import Hub
from .addresses import is_ours
from .context import API, the_hub

OPEN_TO_ALL = {"static", "signin.form", "signin.with_password"}
READING = {"GET", "HEAD"}
PAGE_HEADER = "X-Requested-With"  # no other site can make a browser send it here

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def cookie_name(asked: Request = request) -> str:
    """Cookies know no ports, and a demo may run beside a hub."""
    return f"foveal-{asked.environ['SERVER_PORT']}"


def has_session(hub: Hub, asked: Request) -> bool:
    return hub.admission.admits("session", asked.cookies.get(cookie_name(asked), ""))


def has_token(hub: Hub, asked: Request) -> bool:
    given = asked.authorization
    return bool(given and given.type == "bearer" and hub.admission.admits("token", given.token or ""))


def guard() -> AnyResponse | None:
    """Lets the request through, refuses it, or sends it to the sign-in."""
    if not is_ours(the_hub().config, request.headers.get("Host", "")):
        abort(400, "This hub does not answer to that host name. Set `url` in its configuration to allow one.")
    if _is_cross_site():
        abort(403, "Requests from other sites are refused.")
    if request.endpoint in OPEN_TO_ALL:
        return None
    if (for_api := request.path.startswith(API)) and has_token(the_hub(), request):
        return None
    if not has_session(the_hub(), request):
        if for_api or request.method not in READING:
            abort(401, "Sign in, or send a token as `Authorization: Bearer TOKEN`.")
        wanted = request.full_path.rstrip("?")
        return redirect("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'then': wanted})}")
    if request.method not in READING and PAGE_HEADER not in request.headers:
        abort(403, f"A change needs a token, or with a session the header {PAGE_HEADER}.")
    g.admitted = True
    return None


def _is_cross_site() -> bool:
    """Another site may link to a page, and nothing more. Another port of this machine is another site."""
    headers = request.headers
    if request.method in READING and headers.get("Sec-Fetch-Dest") == "document":
        return False
    if headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return True
    public = urlsplit(the_hub().config.url or "")
    origins = (None, f"http://{headers['Host']}", f"{public.scheme}://{public.netloc}")
    return headers.get("Origin") not in origins


def protect(response: Response) -> Response:
    """Faces and names stay out of the browser's cache, where forgetting could not reach them."""
    response.headers.extend(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
