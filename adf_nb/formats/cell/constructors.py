"""The constructors of the cell language, and where in ADF's JSON each keyword goes."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from adf_nb.expressions import compile_text, type_name
from adf_nb.expressions.reads import dynamic_texts
from adf_nb.expressions.syntax import is_dynamic, unwrap
from adf_nb.model.definition import REAL_TYPES
from adf_nb.model.durations import in_words, to_duration, to_timespan
from adf_nb.model.values import to_json_value

ABSENT: Any = object()


class Reference(str):
    """A parameter or variable of the cell, used as a value: the expression that reads it."""

    name: str


def _dynamic(value: Any) -> bool:
    return isinstance(value := unwrap(value), str) and is_dynamic(value)


def any_value(value: Any) -> Any:
    """Any JSON. An expression is checked, and wrapped as the designer wraps it."""
    value = to_json_value(value)
    for text in dynamic_texts(value):
        compile_text(text)
    return {"value": value, "type": "Expression"} if isinstance(value, str) and is_dynamic(value) else value


def _text(value: Any) -> Any:
    return any_value(str(value) if type(value) is int else _checked(value, str, "text"))


def _checked(value: Any, kind: type, description: str) -> Any:
    if not (_dynamic(value) or (isinstance(value, kind) and isinstance(value, bool) == (kind is bool))):
        raise ValueError(f"it takes {description}, not {value!r}.")
    return value


def _flag(value: Any) -> Any:
    return any_value(_checked(value, bool, "True or False"))


def _count(value: Any) -> Any:
    if not _dynamic(value) and _checked(value, int, "a whole number") < 0:
        raise ValueError(f"it cannot be negative, as {value} is.")
    return any_value(value)


def _whole_seconds(value: Any) -> Any:
    if _dynamic(value):
        return any_value(value)
    duration = to_duration(value)
    if duration.microseconds:
        raise ValueError(f"ADF counts this in whole seconds, and {value!r} is not.")
    return int(duration.total_seconds())


def _timespan(value: Any) -> Any:
    if _dynamic(value) or (isinstance(value, str) and re.fullmatch(r"(\d+\.)?\d+:\d+:\d+", value)):
        return any_value(value)
    return to_timespan(to_duration(_whole_seconds(value)))


def _seconds(value: Any) -> Any:
    """Our own types can count in fractions of a second."""
    return (
        _whole_seconds(value)
        if _dynamic(value) or not to_duration(value).microseconds
        else to_duration(value).total_seconds()
    )


def _period(value: Any) -> str:
    return in_words(to_duration(value))


def _fine_timespan(value: Any) -> Any:
    return _period(value) if isinstance(_seconds(value), float) else _timespan(value)


def _test(value: Any) -> Any:
    if isinstance(value, bool):
        value = f"@bool('{str(value).lower()}')"
    if not _dynamic(value):
        written = f'"@{value.strip().lstrip("@")}"' if isinstance(value, str) and "(" in value else '"@equals(1, 1)"'
        raise ValueError(f"it takes an expression, which starts with @. Write {written}.")
    return any_value(value)


def _selector(value: Any) -> Any:
    if isinstance(value, str) and "(" in value:
        return _test(value)
    return {"value": unwrap(_text(value)), "type": "Expression"}


def _items(value: Any) -> Any:
    """ADF takes only an expression here, so a list becomes the one that makes it."""
    if not isinstance(value, list | tuple | range):
        return _test(value)
    items = to_json_value(value)
    if (
        len(items) > 3
        and all(type(item) is int for item in items)
        and items == list(range(items[0], items[0] + len(items)))
    ):
        return _test(f"@range({items[0]}, {len(items)})")
    return _test(f"@createArray({', '.join(map(_term, items))})" if items else "@json('[]')")


def _term(value: Any) -> str:
    """A value as it is written inside an expression."""
    if isinstance(value, str):
        if is_dynamic(value) and (not value.startswith("@") or value[1] in "@{"):
            raise ValueError(f"an item can be an expression, but not text with one in it, as {value!r} is.")
        return value[1:] if is_dynamic(value) else quoted(value)
    text = json.dumps(value, ensure_ascii=False)
    return f"json({quoted(text)})" if isinstance(value, list | dict) else text


def quoted(text: str) -> str:
    """Text as it is written inside an expression."""
    return "'" + text.replace("'", "''") + "'"


def _fields(value: Any) -> Any:
    if _dynamic(_checked(value, dict, "a dict")):
        return any_value(value)
    return {str(key): any_value(item) for key, item in value.items()}


def _variable(value: Any) -> str:
    return value.name if isinstance(value, Reference) else str(_checked(value, str, "the name of a variable"))


def _reference(kind: str) -> Callable[[Any], Any]:
    """From a name, or from an object that has one, such as a pipeline of the notebook."""
    return lambda value: {"referenceName": _checked(getattr(value, "name", value), str, "a name"), "type": kind}


def typed(value: Any) -> dict[str, Any]:
    """A return value in the designer's form (C31)."""
    value = unwrap(any_value(value))
    if isinstance(value, list):
        return {"type": "Array", "content": list(map(typed, value))}
    if isinstance(value, dict):
        return {"type": "Object", "content": [{"key": key, "value": typed(item)} for key, item in value.items()]}
    kind = "Expression" if _dynamic(value) else {"Integer": "Int"}.get(type_name(value), type_name(value))
    return {"type": kind} if value is None else {"type": kind, "content": value}


@dataclass(frozen=True)
class Keyword:
    name: str
    key: str
    convert: Callable[[Any], Any] = any_value
    """From the user's value to JSON. Raises ValueError, with a message that reads after the keyword."""
    default: Any = ABSENT
    """What the designer writes."""
    required: bool = False
    section: str | None = "typeProperties"


@dataclass(frozen=True)
class Constructor:
    name: str
    type: str
    own: tuple[Keyword, ...] = ()
    positional: int = 0
    """How many of its own keywords may be given without their names."""
    policy: tuple[Keyword, ...] = ()
    simulated: tuple[str, ...] = ()
    fixed: dict[str, Any] = field(default_factory=dict)
    """Type properties that it always writes."""
    real: tuple[str, ...] = ()
    """The keywords that say what real work it does. They are Python's values, and not JSON."""

    @property
    def keywords(self) -> dict[str, Keyword]:
        return {keyword.name: keyword for keyword in (*self.own, *self.policy)}

    @property
    def keyword_names(self) -> list[str]:
        return [*self.real, *self.keywords, *self.simulated, *COMMON]


COMMON = ("after", "name", "description", "inactive", "continue_on_error", "properties", "type_properties")

_SECURE_INPUT = Keyword("secure_input", "secureInput", _flag, False, section="policy")
_SECURE = (Keyword("secure_output", "secureOutput", _flag, False, section="policy"), _SECURE_INPUT)
_POLICY = (
    Keyword("timeout", "timeout", _timespan, "0.12:00:00", section="policy"),
    Keyword("retry", "retry", _count, 0, section="policy"),
    Keyword("retry_interval", "retryIntervalInSeconds", _whole_seconds, 30, section="policy"),
    *_SECURE,
)
_REAL_POLICY = (
    replace(_POLICY[0], convert=_fine_timespan),
    _POLICY[1],
    replace(_POLICY[2], convert=_seconds, default=1),
    *_SECURE,
)
_SIMULATED = ("takes", "output")
_DATASET = Keyword("dataset", "dataset", _reference("DatasetReference"))
_LINKED = Keyword("linked_service", "linkedServiceName", _reference("LinkedServiceReference"), section=None)
_URL, _BODY, _HEADERS = Keyword("url", "url", _text), Keyword("body", "body"), Keyword("headers", "headers", _fields)
_VARIABLE = (Keyword("variable", "variableName", _variable, required=True), Keyword("value", "value", required=True))
_TEST = Keyword("expression", "expression", _test, required=True)
_ITEMS = Keyword("items", "items", _items, required=True)


def _work(name: str, adf_type: str, *own: Keyword, positional: int = 0) -> Constructor:
    return Constructor(name, adf_type, own, positional, _POLICY, _SIMULATED)


def _method(default: str) -> Keyword:
    return Keyword("method", "method", _text, default)


def _own_timeout(default: str) -> Keyword:
    return Keyword("timeout", "timeout", _timespan, default)


def plain_work(adf_type: str) -> Constructor:
    """For `Activity("AnyAdfType")`."""
    return _work("Activity", adf_type, _LINKED)


CONSTRUCTORS = {
    constructor.name: constructor
    for constructor in (
        # ADF has no type for "some work", so a plain step is stored as the simplest one, Web.
        replace(plain_work("WebActivity"), fixed={"method": "GET"}),
        _work("Copy", "Copy"),
        _work("Lookup", "Lookup", _DATASET, Keyword("first_row_only", "firstRowOnly", _flag)),
        _work("GetMetadata", "GetMetadata", _DATASET, Keyword("fields", "fieldList")),
        _work("Delete", "Delete", _DATASET),
        _work("Web", "WebActivity", _URL, _method("GET"), _BODY, _HEADERS, positional=1),
        _work("Script", "Script", _LINKED),
        _work(
            "StoredProcedure",
            "SqlServerStoredProcedure",
            Keyword("procedure", "storedProcedureName", _text),
            _LINKED,
            positional=1,
        ),
        _work(
            "AzureFunction",
            "AzureFunctionActivity",
            Keyword("function", "functionName", _text),
            _method("POST"),
            _BODY,
            _LINKED,
            positional=1,
        ),
        _work(
            "DatabricksNotebook", "DatabricksNotebook", Keyword("path", "notebookPath", _text), _LINKED, positional=1
        ),
        _work(
            "SynapseNotebook",
            "SynapseNotebook",
            Keyword("notebook", "notebook", _reference("NotebookReference")),
            positional=1,
        ),
        _work(
            "ExecuteDataFlow",
            "ExecuteDataFlow",
            Keyword("dataflow", "dataflow", _reference("DataFlowReference")),
            positional=1,
        ),
        Constructor(
            "WebHook", "WebHook", (_URL, _method("POST"), _BODY, _own_timeout("00:10:00")), 1, _SECURE, _SIMULATED
        ),
        Constructor(
            "Validation",
            "Validation",
            (_DATASET, _own_timeout("0.12:00:00"), Keyword("sleep", "sleep", _whole_seconds, 10)),
            1,
            (),
            _SIMULATED,
        ),
        Constructor(
            "Python",
            "Python",
            (Keyword("cache", "cache", _period),),
            0,
            _REAL_POLICY,
            _SIMULATED,
            real=("function", "args"),
        ),
        Constructor("DataFlow", "DataFlow", (), 0, _REAL_POLICY, _SIMULATED),
        Constructor("Wait", "Wait", (Keyword("seconds", "waitTimeInSeconds", _whole_seconds, 1),), 1),
        Constructor(
            "Fail",
            "Fail",
            (Keyword("message", "message", _text, "Failed"), Keyword("code", "errorCode", _text, "500")),
            2,
        ),
        Constructor("Filter", "Filter", (_ITEMS, Keyword("condition", "condition", _test, required=True)), 2),
        Constructor("SetVariable", "SetVariable", _VARIABLE, 2, _SECURE),
        Constructor("AppendVariable", "AppendVariable", _VARIABLE, 2),
        Constructor(
            "Return",
            "SetVariable",
            policy=_SECURE,
            fixed={"variableName": "pipelineReturnValue", "setSystemVariable": True},
        ),
        Constructor(
            "ExecutePipeline",
            "ExecutePipeline",
            (
                Keyword("pipeline", "pipeline", _reference("PipelineReference"), required=True),
                Keyword("parameters", "parameters", _fields),
                Keyword("wait", "waitOnCompletion", _flag, True),
            ),
            2,
            (_SECURE_INPUT,),
            _SIMULATED,
        ),
        Constructor(
            "ForEach",
            "ForEach",
            (_ITEMS, Keyword("sequential", "isSequential", _flag, False), Keyword("batch_count", "batchCount", _count)),
            1,
        ),
        Constructor("Until", "Until", (_TEST, _own_timeout("0.12:00:00")), 1),
        Constructor("If", "IfCondition", (_TEST,), 1),
        Constructor("Switch", "Switch", (Keyword("expression", "on", _selector, required=True),), 1),
    )
}

BRANCHES = ("Else", "Case", "Default")
STATUS_TESTS = {
    "any_failed": ("or", "Failed"),
    "any_succeeded": ("or", "Succeeded"),
    "all_succeeded": ("and", "Succeeded"),
}


def constructor_for(adf_type: str) -> Constructor:
    """The constructor that writes this type from JSON alone."""
    named = (
        each
        for each in CONSTRUCTORS.values()
        if each.type.lower() == adf_type.lower() and each.name not in ("Activity", *REAL_TYPES)
    )
    return next(named, None) or plain_work(adf_type)
