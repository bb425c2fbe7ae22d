from django.contrib.auth.models import User
from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication

from retrieval.services import people


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := people.bearer_of(key):
            return user, None
        raise exceptions.AuthenticationFailed("The token is unknown, or has been revoked.")
