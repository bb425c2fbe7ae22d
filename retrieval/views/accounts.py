from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from retrieval.services import accounts


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_admin=accounts.needs_admin(), **kwargs)


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.accepts(token):
        context = {"needs_admin": accounts.needs_admin()}
        return render(request, "accounts/link_expired.html", context, status=404)
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if form.is_valid():
        login(request, accounts.create_first_admin(token, form.save(commit=False)))
        return redirect("home")
    return render(request, "accounts/welcome.html", {"form": form})
