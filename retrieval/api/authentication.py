from django.contrib.auth.models import User
from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication

from retrieval.services.people import accounts


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := accounts.user_of_token(key):
            return user, None
        raise exceptions.AuthenticationFailed("The token is unknown, or has been revoked.")
