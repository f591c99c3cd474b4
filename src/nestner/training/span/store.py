"""What a folder keeps of a span network, besides its weights."""

from nestner.codecs.span import NO_CUT, PROTOTYPE, SpanCodec, SpanSpec
from nestner.networks.spangraph.model import SpanGraph
from nestner.training.export import export, sample_windows


def export_network(network: SpanGraph, spec: SpanSpec) -> bytes:
    # With all spans or none passing, rounding cannot make the two back ends differ.
    passing, failing = (
        SpanCodec(spec.model_copy(update={"filter_cut": cut})) for cut in (NO_CUT, -NO_CUT)
    )
    *samples, last = sample_windows()
    return export(network, SpanGraph.AXES, [*map(passing.encode, samples), failing.encode(last)])


def with_prototypes(spec: SpanSpec, network: SpanGraph) -> SpanSpec:
    """`spec` with a copy of the prototypes, which explanations read without PyTorch."""
    if not network.prototypes:
        return spec
    table = network.prototypes.vectors.cpu().numpy().astype(PROTOTYPE).tobytes()
    return spec.model_copy(update={"tables": spec.tables | {"prototypes": table}})
