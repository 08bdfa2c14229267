"""Signing in and out, and the account's page. A script's token opens none of these."""

import math
import re

from flask import Blueprint, current_app, jsonify, make_response, redirect, render_template, request
from werkzeug.wrappers import Response

from ...device.wording import plural
from ..access.admission import LIFE
from .calling import call
from .context import the_hub
from .guards import cookie_name, has_session

MAX_FORM_BYTES = 16_384

signin = Blueprint("signin", __name__)


@signin.get("/sign-in")
def form() -> Response:
    key = request.args.get("key")
    if has_session(the_hub(), request):
        return redirect(_wanted())
    if key is None:
        return _form()
    if the_hub().admission.admits("link", key):
        return _with_session(redirect(_wanted()))
    return _form("That link has expired, or is not whole.", 401)


@signin.post("/sign-in")
def with_password() -> Response:
    request.max_content_length = MAX_FORM_BYTES
    throttle, address = current_app.extensions["throttle"], request.remote_addr or ""
    guess = request.form.get("password", "")
    if wait := throttle.attempt(address):
        response = _form(f"Too many wrong passwords. Wait {plural(math.ceil(wait / 60), 'minute')}.", 429)
        response.headers["Retry-After"] = str(math.ceil(wait))
        return response
    if not the_hub().admission.is_password(guess):
        return _form("That is not the password.", 401)
    throttle.forgive(address)
    return _with_session(redirect(_wanted(), 303))


def _form(error: str | None = None, status: int = 200) -> Response:
    page = render_template("signin.html", error=error, has_password=the_hub().admission.has_password())
    return make_response(page, status)


def _wanted() -> str:
    """The page that sent the browser here, and never another site."""
    then = request.args.get("then", "")
    return then if re.fullmatch(r"/[a-z][ -~]*", then) else "/"


def _with_session(response: Response) -> Response:
    response.set_cookie(
        cookie_name(),
        the_hub().admission.grant("session"),
        max_age=int(LIFE["session"]),
        httponly=True,
        samesite="Lax",
        secure=the_hub().admission.url.startswith("https:"),
    )
    return response


@signin.get("/account")
def account() -> str:
    return render_template(
        "account.html", has_password=the_hub().admission.has_password(), tokens=the_hub().admission.tokens()
    )


@signin.post("/account/sign-out")
def sign_out() -> Response:
    the_hub().admission.end_session(request.cookies[cookie_name()])
    response = jsonify({})
    response.delete_cookie(cookie_name())
    return response


@signin.post("/account/sign-out-others")
def sign_out_others() -> Response:
    the_hub().admission.sign_out_everywhere()
    return _with_session(jsonify({}))


@signin.post("/account/password")
def set_password() -> Response:
    call(the_hub().admission.set_password)
    return _with_session(jsonify({}))


@signin.post("/account/tokens")
def new_token() -> Response:
    return jsonify(token=call(the_hub().admission.new_token))


@signin.delete("/account/tokens")
def revoke_token() -> Response:
    call(the_hub().admission.revoke_token)
    return jsonify({})
