"""Figures as script bodies. Each starts with `fig, ax`, and is measured at scale 1."""

PRELUDE = """
import matplotlib.pyplot as plt
import numpy as np
from matplotlib import patheffects
from matplotlib.patches import Circle, Rectangle

rng = np.random.default_rng(0)
x = np.linspace(0, 10, 60)

def start():
    return plt.subplots(layout="constrained")

def bare():
    fig = plt.figure(figsize=(4, 3))
    ax = fig.add_axes((0, 0, 1, 1), xlim=(0, 400), ylim=(0, 300))
    ax.axis("off")
    return fig, ax

def say(x=200, y=150, s="Label", **style):
    return ax.text(x, y, s, **{"size": 14, "ha": "center", "va": "center"} | style)
"""

# The rule, the body, and the value of `v` that trips the rule and the one that does not.
# A unit on these axes is a pixel.
TWINS = {
    "small": ("legibility", "say(size=v)", 9, 10),
    "small chrome": (
        "legibility",
        "say(size=40); say(y=40, size=6, gid=v)",
        None,
        "crossjudge:chrome",
    ),
    "grey": ("contrast", "say(color=v)", "#777777", "#767676"),
    "large grey": ("contrast", "say(color='#888888', size=v)", 23, 24),
    "translucent": ("contrast", "say(alpha=v)", 0.4, 0.7),
    "dark canvas": ("contrast", "fig.set_facecolor('navy'); say(color=v)", "black", "white"),
    "own box": ("contrast", "say(color='w', bbox=dict(fc='k', alpha=v))", 0.2, 0.9),
    "half on black": (
        "contrast",
        "ax.imshow([[0, 1]], cmap='gray', extent=(0, 400, 0, 300)); say(x=v)",
        200,
        300,
    ),
    "halo": (
        "contrast",
        "say(color='w', path_effects=[patheffects.withStroke(linewidth=4, foreground=v)])",
        "yellow",
        "black",
    ),
    "patch's edge": (
        "artwork",
        "ax.add_patch(Rectangle((0, 0), v, 300, fc='wheat')); say(ha='left')",
        206,
        201,
    ),
    "panel": (
        "artwork",
        "ax.add_patch(Rectangle((50, 50), 300, 200, fc='wheat', gid=v)); say()",
        None,
        "doubleblind:panel",
    ),
    "round patch": (
        "artwork",
        "ax.add_patch(Circle((100, 100), 80, fc='wheat')); say(v, v, ha='left', va='bottom')",
        140,
        165,
    ),
    "point": ("artwork", "ax.scatter([20, 200], [20, v], c='pink'); say()", 150, 175),
    "marker": ("artwork", "ax.plot([200], [v], 'o', c='pink'); say()", 150, 175),
    "curve": ("artwork", "ax.plot([0, 400], [0, 300], c='pink'); say(y=v)", 150, 200),
    "along a slope": (
        "artwork",
        "ax.plot([50, 350], [0, 300], c='pink'); say(y=v, s='A long sloping label', rotation=45)",
        150,
        175,
    ),
    "another's bar": (
        "artwork",
        "ax.bar([200], [200], 100, color='wheat'); say(x=v)",
        250,
        200,
    ),
    "another's arrow": (
        "artwork",
        "ax.annotate('Far', (300, 250), (100, 50), arrowprops={'arrowstyle': '->'}); say(y=v)",
        150,
        230,
    ),
    "legend over data": (
        "artwork",
        "ax.plot([0, 400], [0, 300], label='A series'); ax.legend(loc=v)",
        "center",
        "upper left",
    ),
    "buried": (
        "artwork",
        "ax.imshow([[1]], cmap='gray', vmin=0, extent=(0, 400, 0, 300), zorder=v); say()",
        9,
        0,
    ),
    "horizontal": ("rule", "ax.axhline(v); say()", 150, 135),
    "vertical": ("rule", "ax.vlines(v, 0, 300, ls='--'); say()", 200, 240),
    "boxed": ("rule", "ax.axhline(150); say(bbox=v)", None, {"fc": "white"}),
    "gridline": (
        "rule",
        "ax.axis('on'); ax.set(xticks=[], yticks=[150], yticklabels=[]); ax.grid(c=v); say()",
        "k",
        "0.7",
    ),
    "side by side": ("touching", "say(ha='right'); say(x=v, ha='left')", 202, 206),
    "stacked": ("touching", "say(); say(y=v, s='Other')", 156, 170),
    "turned": (
        "touching",
        "[say(x, s='A long category', rotation=v) for x in (180, 220)]",
        5,
        45,
    ),
    "crossed": ("touching", "say(); say(x=v, s='Upright', rotation=90)", 215, 245),
    "character": ("glyph", "say(s=v)", "Speed \u901f", "Speed \u00b5"),
    "character in maths": ("glyph", "say(s=v)", "$x^2 \u901f$", "$x^2 \\mu$"),
    "over the edge": ("clipped", "say(x=v, ha='right')", 408, 401),
    "off the canvas": ("clipped", "say(); say(x=900, s='Lost', clip_on=v)", False, True),
    "saved tight": ("clipped", "say(x=400); fig.savefig('out.png', bbox_inches=v)", None, "tight"),
    "chrome": ("chrome", "say(size=20); say(y=40, size=v, gid='doubleblind:chrome')", 15, 12),
}

ORDINARY = {
    "default layout": "fig, ax = plt.subplots(); ax.plot(x, np.sin(x));"
    "ax.set(title='Signal', xlabel='Time (s)', ylabel='Level')",
    "subplots": "fig, axes = plt.subplots(2, 2, sharex=True, layout='constrained');"
    "[(a.plot(x, x**n), a.set_title(f'Power {n}')) for n, a in enumerate(axes.flat)];"
    "fig.suptitle('Powers'); fig.supxlabel('Input')",
    "legend on a grid": "fig, ax = start(); ax.plot(x, x, 'o-', label='Linear');"
    "ax.plot(x, x**2, '--', label='Square'); ax.grid(); ax.legend(title='Model', shadow=True)",
    "legend outside": "fig, ax = plt.subplots(); ax.plot(x, x, label='A rather long name');"
    "ax.legend(loc='upper left', bbox_to_anchor=(1, 1));"
    "[fig.savefig(f'out.{kind}', bbox_inches='tight') for kind in ('png', 'svg')]",
    "colour bar": "fig, ax = start(); c = ax.scatter(x, rng.random(60), c=x);"
    "fig.colorbar(c, label='Depth', extend='both')",
    "log axes": "fig, ax = start(); ax.loglog(x + 1, np.exp(x)); ax.grid(which='both')",
    "rotated labels": "fig, ax = start(); ax.bar([f'Category number {n}' for n in range(12)], 3e7);"
    "plt.xticks(rotation=45, ha='right')",
    "dates": "fig, ax = plt.subplots(); ax.plot(np.datetime64('2024-01-01') + np.arange(60), x);"
    "fig.autofmt_xdate()",
    "twin axes": "fig, ax = start(); ax.plot(x, x); ax.set_ylabel('Left'); other = ax.twinx();"
    "other.plot(x, -x, 'r'); other.set_ylabel('Right', color='darkred')",
    "heat map": "fig, ax = start(); m = rng.integers(0, 2, (5, 5)) * 0.8 + 0.1;"
    "fig.colorbar(ax.imshow(m, vmin=0, vmax=1));"
    "[ax.text(j, i, f'{v:.2f}', ha='center', va='center', color='k' if v > 0.5 else 'w')"
    " for (i, j), v in np.ndenumerate(m)]",
    "mesh": "fig, ax = start(); ax.pcolormesh(np.eye(3), cmap='Pastel1', ec='w');"
    "ax.text(1.5, 1.5, '1.0', ha='center')",
    "bar labels": "fig, ax = start(); ax.grid(axis='y'); ax.margins(y=0.1);"
    "[ax.bar_label(ax.bar(np.arange(3) + d, [2.9 + d, 5, 7], 0.4)) for d in (0, 0.4)]",
    "stacked bars": "fig, ax = start(); ax.grid(); ax.set_axisbelow(True);"
    "[ax.bar_label(ax.barh(['A', 'B'], [4, 4], left=at, color=c, ec='k'), label_type='center')"
    " for at, c in ((0, 'wheat'), (4, 'skyblue'))]",
    "pie": "fig, ax = start(); ax.pie([45, 30, 15, 10], labels=list('ABCD'), autopct='%.1f%%',"
    "colors=plt.cm.Pastel1.colors, shadow=True)",
    "mathtext": r"fig, ax = start(); ax.plot(x, x); ax.set_title(r'$\int_0^1 \frac{\alpha}{x^2}$');"
    r"ax.set_xlabel('Two\nlines, in $\\mu$m')",
    "annotation": "fig, ax = start(); ax.plot(x, x); ax.grid();"
    "ax.annotate('Middle', (5, 5), (1, 8), arrowprops={'fc': 'k'}, bbox={'fc': 'w'})",
    "statistics": "fig, (a, b, c) = plt.subplots(1, 3, figsize=(9, 3), layout='constrained');"
    "a.hist(x); b.boxplot([x, x]); c.errorbar([1, 2], [1, 2], 0.2); c.fill_between([1, 2], 1, 2)",
    "contours": "fig, ax = start(); ax.clabel(ax.contour(x, x, x[:, None] + x, 4, colors='k'))",
    "table": "fig, ax = start(); ax.axis('off'); ax.table([[1, 2], [3, 4]], colLabels=['a', 'b'],"
    "loc='center')",
    "polar": "fig, ax = plt.subplots(subplot_kw={'projection': 'polar'}); ax.plot([2, 3], [1, 5])",
    "three dimensions": "ax = plt.figure().add_subplot(projection='3d'); ax.plot(x, x, x)",
    "inset": "fig, ax = start(); ax.plot(x, x**3); ax.grid();"
    "ax.inset_axes((0.15, 0.55, 0.35, 0.35)).plot(x, x)",
    "dark": "with plt.style.context('dark_background'): fig, ax = start();"
    "ax.plot(x, x, label='Up'); ax.legend(); fig.savefig('out.png')",
    "hidden text": "fig, ax = start(); ax.plot(x, x); ax.text(5, 5, 'Unseen', visible=False);"
    "ax.set_xticks([0, 5, 50], ['0', '5', '\u901f']); ax.set_xlim(0, 10)",
}
