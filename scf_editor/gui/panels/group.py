"""The view for grouping lines, and for teaching the model."""

import numpy as np
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QWidget

from scf_editor.colours import GROUP_COLOURS
from scf_editor.grouping.scores import agreement
from scf_editor.grouping.weights import importance_in, preset, preset_names
from scf_editor.gui.editor import Editor
from scf_editor.gui.panels.controls import button, column, flush, label, row, scrolling
from scf_editor.gui.panels.outcome import Outcome
from scf_editor.gui.panels.reasons import ReasonBars
from scf_editor.gui.panels.settings import Choice, Setting, SettingChoice, SettingScale
from scf_editor.gui.tasks.groups import Groups
from scf_editor.lines import FREE
from scf_editor.settings.grouping import RULE_HELP, RULES, Rule, RuleSet, Weights
from scf_editor.wording import counted

_MODELS = {"full": "Full model", "paper": "Paper’s model"}
_MATERIALS = {"strokes": "pen strokes", "contours": "a photo’s contours", "elements": "a display’s elements"}


class _Importance(Setting):
    """One rule's share of the weights. Until it is moved, it is as learned for the lines on show."""

    def __init__(self, editor: Editor, rule: Rule) -> None:
        super().__init__(editor.session, "grouping.weights.importance")
        self._editor, self._rule = editor, rule
        self.title, self.help, self.step = rule.capitalize(), RULE_HELP[rule], f"Set {rule}"

    def limit(self, name: str, otherwise: float) -> float:
        return 0 if name == "ge" else otherwise

    @property
    def value(self) -> float:
        groups = self._editor.groups.result
        weights = self.session.document.settings.grouping.weights
        return float(
            f"{importance_in(weights, groups.grouper.material if groups else 'elements').get(self._rule, 0):.3g}"
        )

    def set(self, value: float) -> None:
        super().set(self.session.document.settings.grouping.weights.importance | {self._rule: value})


class GroupPanel(QWidget):
    def __init__(self, editor: Editor, actions: dict[str, QAction]) -> None:
        super().__init__()
        session, self._editor = editor.session, editor
        self._weights = Setting(session, "grouping.weights")
        self.outcome = Outcome(editor.groups, _summary)
        self.model, self.presets = Choice(_MODELS, self._use_model), Choice({}, self._use_preset)
        self.rules = {r: SettingScale(_Importance(editor, r), (0, 1), digits=2, compact=True) for r in RULES["full"]}
        self.coarseness = SettingScale(Setting(session, "grouping.coarseness"), digits=2, compact=True)
        self.why, self.bars = label("", "note"), ReasonBars()
        self.why.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.material = SettingChoice(
            Setting(session, "grouping.material"), {"auto": "what they look like", **_MATERIALS}
        )
        self.finding = QWidget()
        kinds = {"segments": "straight segments", "fragments": "curve fragments"}
        self.detail = SettingScale(Setting(session, "primitives.detail"), digits=2, compact=True)
        self.finding.setLayout(
            flush(column(SettingChoice(Setting(session, "primitives.primitives"), kinds), self.detail))
        )
        layout = column(
            self.outcome,
            row(self.model, self.presets),
            *self.rules.values(),
            self.coarseness,
            row(
                button(actions["learn"]),
                *(button(actions[f"{n}_weights"], text=f"{n.title()}…") for n in ("load", "save")),
            ),
            label("The picked group", "heading"),
            row(
                *(
                    button(actions[name], text=name.partition("_")[0].title())
                    for name in ("merge", "split_group", "hold", "release")
                )
            ),
            row(
                button(actions["to_keypoints"], text="Complete its gaps"),
                button(actions["to_mask"], text="Make a mask"),
            ),
            self.why,
            self.bars,
            label("Lines", "heading"),
            self.material,
            self.finding,
            row(button(actions["find_lines"]), button(actions["export_groups"])),
            None,
        )
        layout.setSpacing(4)
        self.setLayout(flush(column(scrolling(layout))))
        for signal in (editor.groups.changed, session.settled):
            signal.connect(self._refresh)
        self._refresh()

    def _use_model(self, rules: RuleSet) -> None:
        if rules != self._weights.value.rules:
            self._weights.commit(Weights(rules=rules, fits=self._weights.value.fits))

    def _use_preset(self, name: str | None) -> None:
        if name:
            weights = self._weights.value
            self._weights.commit(preset(weights.rules, name).replace(fits={} if name == "learned" else weights.fits))

    def _refresh(self) -> None:
        groups, weights = self._editor.groups.result, self._weights.value
        self._explain()
        if self._editor.session.in_gesture:
            return
        names = preset_names(weights.rules)
        titles = {name: f"{name.title()} {'alone' if name in RULES['full'] else 'weights'}" for name in names}
        match = next((name for name in names if preset(weights.rules, name).importance == weights.importance), None)
        match = None if match == "learned" and weights.fits and weights.rules == "full" else match
        self.presets.offer(titles if match else titles | {None: "Your weights"})
        self.presets.show_value(match)
        self.model.show_value(weights.rules)
        for rule, scale in self.rules.items():
            scale.setVisible(rule in RULES[weights.rules])
            scale.refresh()
        from_photo = groups is not None and groups.lines.material == "contours"
        self.finding.setVisible(from_photo and self._editor.session.document.lines is None)

    def _explain(self) -> None:
        groups, picked = self._editor.groups.result, self._editor.groups.picked
        if not groups or not picked:
            self.why.setText("Click a line to see what each rule contributed to its group.")
            self.bars.show_pulls([])
            return
        segment = picked[-1]
        reasons = groups.grouper.reasons(groups.settings, groups.labels, segment)
        size = counted(int(groups.members((segment,)).sum()), "line")
        text = f"You made this group of {size}." if groups.lines.taught[segment] != FREE else f"This group has {size}."
        pulls = [(reasons.own, QColor(*GROUP_COLOURS[groups.colours[segment]]))] if reasons.own else []
        if reasons.rival:
            rival = groups.colours[np.argmax(groups.labels == reasons.rival_label)]
            pulls.append((reasons.rival, QColor(*GROUP_COLOURS[rival])))
        towards = ["the rest of its group"] * bool(reasons.own) + ["the group that came next"] * bool(reasons.rival)
        self.why.setText(text + f" Each rule’s pull on the line, towards {', then '.join(towards)}:" * bool(towards))
        self.bars.show_pulls(pulls)


def _summary(groups: Groups) -> str:
    lines = groups.lines
    if not len(lines):
        return "There are no lines here. Draw some with the line tool."
    text = f"{counted(len(lines), 'line')} of {_MATERIALS[groups.grouper.material]}, "
    text += f"in {counted(groups.labels.max() + 1, 'group')}."
    if (lines.known != FREE).sum() > 1:
        f, ari = agreement(lines.known, groups.unaided)
        against = "your groups" if lines.known is lines.taught else "the labels"
        text += f"\nModel against {against}: F {f:.2f}, ARI {ari:.2f}"
    return text
