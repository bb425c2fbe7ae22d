"""The pages: parse the request, call one service, present the answer."""
