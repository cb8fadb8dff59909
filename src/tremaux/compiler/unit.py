"""One compilation: passes are emitted until the types stop growing."""

from collections.abc import Callable
from typing import TypeVar

from llvmlite import ir

from tremaux.compiler.frontend.inputs import PROBLEM, Inputs
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.statements import Inliner
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import Inference, Place, Slot
from tremaux.compiler.types.values import I64, Known

MAX_PASSES = 40

T = TypeVar("T")
C = TypeVar("C", bound=Code)


class Unit:
    """Compiles functions that read `subject`, with integers of up to `bits` bits."""

    def __init__(self, subject: object, bits: int) -> None:
        self.inference = Inference(bits)
        self.word = self.inference.word
        self.inputs = Inputs(subject, self.inference)
        self.subject = Known(subject, PROBLEM)

    def finish(self) -> None:
        """Drop what only compiling needs. The code must not keep its subject alive."""
        self.inputs.guard_classes()
        self.inputs.problem = self.subject.object = self.inputs.address = None
        memory, self.inference.numbers = self.inference.memory, {}
        self.inference.memory = {key: slot for key, slot in memory.items() if isinstance(key, str)}

    def slot(self, name: str) -> Slot:
        return Place(self.inference, name).slot()

    def function(self, kind: type[C], name: str, *parameters: ir.Type) -> C:
        """A new `i64 name(parameters)`, in a module of its own."""
        function = ir.Function(ir.Module(), ir.FunctionType(I64, parameters), name)
        code = kind(function, self.inference)
        code.inputs, code.inline = self.inputs, Inliner(code)
        return code

    def settle(self, emit: Callable[[], T]) -> T:
        """The result of the first call of `emit` that teaches nothing new."""
        for _ in range(MAX_PASSES):
            self.inference.changed = False
            try:
                result = emit()
            except Unsupported:
                if not self.inference.changed:  # else it may have come of knowing too little
                    raise
            except RecursionError:
                raise Unsupported("the hooks are nested too deep to compile") from None
            else:
                if not self.inference.changed:
                    return result
        raise Unsupported("the types of the state do not settle")
