"""numba's compiler, less the work that it would do twice.

numba optimizes every function and emits its machine code, then does both again wherever it is
inlined. Here a step stays as raw LLVM IR until a kernel takes it in.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include these."""
        module.data_layout = self._codegen._data_layout


class _StepLibrary(_KernelLibrary):
    """Code that is only ever linked into kernels, so it has no address and no environment."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class KernelCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, library, *rest)
        kind = _StepLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(target.codegen(), "hacseg")
        self.state.library.enable_object_caching()
