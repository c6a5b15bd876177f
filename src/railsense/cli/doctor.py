"""`railsense doctor`."""


def doctor() -> None:
    raise NotImplementedError
