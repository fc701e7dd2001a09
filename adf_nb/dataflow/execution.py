"""One execution of a flow."""

from adf_nb.dataflow.control import Control, FlowResult, Outage
from adf_nb.model.data_flow import DataFlow


class Execution:
    def __init__(self, flow: DataFlow, control: Control, outage: Outage | None) -> None:
        self.flow, self.control, self.outage = flow, control, outage

    def result(self) -> FlowResult:
        raise NotImplementedError
