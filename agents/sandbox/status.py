"""A container's state, in the shape that the Status API returns."""

from datetime import datetime

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agents.models import Container


class CamelCaseModel(BaseModel):
    """A model whose fields are spelled in camelCase in JSON."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class ContainerStatus(CamelCaseModel):
    name: str
    state: Container.State
    network: bool
    working_folder: str
    restarts: int
    started_at: datetime | None
    uptime_seconds: int | None
    measured_at: datetime | None = Field(description="Of the next three, which are null unless it runs.")
    cpu_percent: int | None = Field(description="Of one core.")
    memory_bytes: int | None
    processes: int | None
    disk_bytes: int | None
    stale: bool = Field(description="It counts as running, but has not been measured lately.")
    limits: dict[str, str | None] = Field(description="As of its last start. Null where one is not in force.")

    @classmethod
    def of(cls, container: Container) -> "ContainerStatus":
        started = container.started_at
        return cls(
            name=container.agent.full_name,
            state=Container.State(container.state),
            network=container.network,
            working_folder=container.folder,
            restarts=container.restarts,
            started_at=started,
            uptime_seconds=round((timezone.now() - started).total_seconds()) if started else None,
            measured_at=container.measured_at,
            cpu_percent=next(reversed(container.cpu_percents), None),
            memory_bytes=next(reversed(container.memories), None),
            processes=container.processes,
            disk_bytes=container.disk,
            stale=container.is_stale,
            limits=container.enforced,
        )
