"""vLLM: a finite pool of fixed-size blocks, which costs memory and no dollars."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

from msgspec.structs import replace

from prefixlab.plugin import Cache, Edit, InputError, Meter, Model, Spot, Vendor, hookimpl
from prefixlab_vllm.pool import BlockPool

SHAPE = ("layers", "kv_heads", "head_size", "bytes")


class Vllm(Vendor):
    def prepare(self, model: Model) -> Model:
        if not all(isinstance(model.extra.get(key), int) and model.extra[key] > 0 for key in SHAPE):
            raise InputError(f"{model.id} needs its shape: extra = {{ {' = …, '.join(SHAPE)} = … }}")
        # One key and one value.
        per_token = 2 * prod(model.extra[key] for key in SHAPE)
        return replace(model, meter=Meter(name="KV state", unit="B", per_token=per_token))

    def open_cache(self, model: Model) -> Cache:
        assert model.meter
        return BlockPool(model.meter.per_token)

    def edits(self, spot: Spot) -> Iterator[Edit]:
        yield spot.setting("cache_salt", "Change the cache_salt", "other", "another")
        yield spot.setting("lora", "Switch to another LoRA adapter", "other", "another")


@hookimpl
def prefixlab_vendors() -> list[Vendor]:
    return [Vllm(Path(__file__).with_name("vendor.toml"))]
