import pytest

from tests.support.reviews import Bench, config_text
from tests.support.service import serving


class Site(Bench):
    """The sample change and its seats, behind the service."""

    @property
    def diff(self) -> str:
        return self.repo.git("diff", self.base, "HEAD").decode()

    def configure(self, service: str = "", top: str = "") -> None:
        self.config.write_text(
            f"{top}\n{config_text(self.seats, **self.settings)}[service]\n{service}"
        )

    def serving(self, service: str = "", top: str = "", token: str | None = None):
        self.configure(service, top)
        return serving(self.config, self.ledger, token)

    def serve(self, *arguments, **options):
        return self.enter_context(self.serving(*arguments, **options))


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site
