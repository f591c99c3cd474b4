"""The report's plots, in SVG. They are drawn here since the base install has no Matplotlib."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from nestner.bands import colours, literal
from nestner.codecs.arrays import Array
from nestner.document import Entity
from nestner.scoring.reliability import reliability

_SIDE, _MARGIN = 280, 45
_N_CURVE_POINTS = 200
_MAP_SIZE = (640, 420)


def precision_recall(judged: Sequence[tuple[float, bool]], n_gold: int) -> str:
    """`judged` is scores and whether each is right, best first."""
    n_correct = accumulate(is_correct for _, is_correct in judged)
    # Equal scores are kept or dropped together.
    by_score = {
        score: (right / max(n_gold, 1), right / kept)
        for kept, ((score, _), right) in enumerate(zip(judged, n_correct, strict=True), start=1)
    }
    points = list(by_score.values())[:: -(len(by_score) // _N_CURVE_POINTS + 1)]
    x, y = _place(*points[0])
    marks = f'{_line(points, "curve")}<circle cx="{x}" cy="{y}" r="4"/>'
    caption = "Precision against recall, as the least score falls. The dot keeps every prediction."
    return _unit_square(marks, "Recall", "Precision", caption)


def reliability_plot(judged: Sequence[tuple[float, bool]], error: float) -> str:
    bins = reliability(judged)
    marks = [_line([(0, 0), (1, 1)], "grid"), _line([one[:2] for one in bins], "curve")]
    for one in bins:
        x, y = _place(one.mean_score, one.share_correct)
        radius = 2 + 8 * (one.size / len(judged)) ** 0.5
        title = f"{one.size} scored {one.mean_score:.2f}, and {one.share_correct:.0%} are right"
        marks.append(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}"><title>{title}</title></circle>')
    caption = f"Reliability: true scores lie on the diagonal. The expected error is {error:.3f}."
    return _unit_square("".join(marks), "Score", "Share that is right", caption)


def mention_map(
    mentions: Sequence[tuple[Entity, Array]], labels: Sequence[str], prototypes: Array
) -> str:
    """Mentions and prototypes, on the plane that best sets the prototypes apart."""
    vectors = np.array([vector for _, vector in mentions])
    centre = prototypes.mean(axis=0)
    # The mentions settle only what fewer than three prototypes leave open.
    weighted = np.concatenate([(prototypes - centre) * len(vectors) ** 0.5, vectors - centre])
    plane = np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, :-3:-1]
    points = (np.concatenate([vectors, prototypes]) - centre) @ plane
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9)
    places = (points * (np.array(_MAP_SIZE) - 2 * _MARGIN) + _MARGIN).round(1).tolist()
    palette = colours([*labels, *(entity.label for entity, _ in mentions)])
    marks = [
        f'<circle class="mention c{palette[entity.label]}" cx="{x}" cy="{y}" r="2.5">'
        f"<title>{literal(entity.label)}: {literal(entity.text)}</title></circle>"
        for (entity, _), (x, y) in zip(mentions, places, strict=False)
    ]
    marks += [
        f'<rect class="c{palette[label]}" x="{x - 6:.1f}" y="{y - 6:.1f}" width="12" height="12" '
        f'stroke="#000"/><text class="name" x="{x}" y="{y - 11:.1f}" text-anchor="middle">'
        f"{literal(label)}</text>"
        for label, (x, y) in zip(labels, places[len(mentions) :], strict=True)
    ]
    caption = f"{len(mentions):,} gold mentions around the prototypes. Point at one to read it."
    return _figure("".join(marks), _MAP_SIZE, caption)


def _unit_square(marks: str, x_name: str, y_name: str, caption: str) -> str:
    frame = []
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _place(share, share)
        frame += [_line([(share, 0), (share, 1)], "grid"), _line([(0, share), (1, share)], "grid")]
        frame.append(f'<text x="{x}" y="{_SIDE + 27}" text-anchor="middle">{share}</text>')
        frame.append(f'<text x="{_MARGIN - 6}" y="{y + 4}" text-anchor="end">{share}</text>')
    x, y = _place(0.5, 0.5)
    frame.append(f'<text x="{x}" y="{_SIDE + 45}" text-anchor="middle">{x_name}</text>')
    frame.append(
        f'<text transform="translate(12 {y}) rotate(-90)" text-anchor="middle">{y_name}</text>'
    )
    return _figure("".join(frame) + marks, (_SIDE + _MARGIN + 15, _SIDE + 52), caption)


def _place(x: float, y: float) -> tuple[float, float]:
    return round(_MARGIN + x * _SIDE, 1), round(10 + (1 - y) * _SIDE, 1)


def _line(points: Iterable[tuple[float, float]], kind: str) -> str:
    places = " ".join("{},{}".format(*_place(*point)) for point in points)
    return f'<polyline class="{kind}" points="{places}"/>'


def _figure(marks: str, size: tuple[int, int], caption: str) -> str:
    return (
        f'<figure><svg viewBox="0 0 {size[0]} {size[1]}" role="img" aria-label="{caption}">{marks}'
        f"</svg><figcaption>{caption}</figcaption></figure>"
    )
