"""How the store turns a request down."""

from agents.base.results import CallStatus, Result
from agents.store.reports import Obstacle
from console.errors import Refusal


class Declined(Refusal):
    def __init__(self, message: str, obstacle: Obstacle, subjects: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.obstacle = obstacle
        self.subjects = subjects

    @property
    def result(self) -> Result:
        data = self.obstacle.data()
        return Result(status=CallStatus.FAILED, summary=str(self), data=data, subjects=self.subjects)
