"""Getting an account, signing in, and looking after one's own password and tokens."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from retrieval.errors import TooManyTriesError
from retrieval.services.people import accounts, credentials, first_admin, throttling
from retrieval.views.base import Request, address_of, cleaned
from retrieval.views.people_forms import TokenForm


class ThrottledForm(AuthenticationForm):
    error_messages = {"invalid_login": "That username and password do not match."}

    def clean(self) -> dict[str, Any]:
        name = self.cleaned_data.get("username", "")
        self.account = accounts.named(name)
        if self.account:
            self.cleaned_data["username"] = self.account.username
        try:
            target, address = throttling.account(name), address_of(self.request)
            is_right = throttling.check_password(target, address, self._has_right_password)
        except TooManyTriesError as error:
            raise ValidationError(str(error), "throttled") from error
        if is_right and not self.user_cache:
            raise ValidationError("This account has been suspended. Ask an admin.", "suspended")
        return self.cleaned_data

    def _has_right_password(self) -> bool:
        suspended = self.account if self.account and not self.account.is_active else None
        if suspended and suspended.check_password(self.cleaned_data.get("password", "")):
            return True
        super().clean()
        return self.user_cache is not None


class SignIn(auth.LoginView):
    template_name = "accounts/sign_in.html"
    authentication_form = ThrottledForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_admin=first_admin.needs_admin(), **kwargs)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        response.status_code = 429 if form.has_error("__all__", "throttled") else 200
        return response


class Reset(auth.PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    post_reset_login = True
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    create = first_admin.create_first_admin if first_admin.accepts(token) else None
    return _register(request, token, create, "Create the first admin account.")


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    create = accounts.join if accounts.invitation(token).exists() else None
    return _register(request, token, create, "You have been invited. Create your account.")


def own(request: Request) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_bound:
        target = throttling.account(request.user.username)
        throttling.check_password(
            target, address_of(request), lambda: not form.has_error("old_password")
        )
    if form.is_valid():
        credentials.change_own_password(request.user, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    return render(request, "accounts/own.html", {"form": form, "token_form": TokenForm()})


@never_cache
@require_POST
def issue_token(request: Request) -> HttpResponse:
    name = cleaned(TokenForm(request.POST))["name"]
    context = {
        "title": f"Token “{name}”",
        "about": "A program that has it can do all that you can.",
        "secret": accounts.issue_token(request.user, name),
        "back": reverse("account"),
    }
    return render(request, "people/secret.html", context)


@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens.all(), pk=pk).delete()
    return redirect("account")


def _register(
    request: HttpRequest, token: str, create: Callable[[str, User], User] | None, about: str
) -> HttpResponse:
    if create is None:
        context = {"needs_admin": first_admin.needs_admin()}
        return render(request, "accounts/link_expired.html", context, status=404)
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if form.is_valid():
        login(request, create(token, form.save(commit=False)))
        return redirect("home")
    return render(request, "accounts/welcome.html", {"form": form, "about": about})
