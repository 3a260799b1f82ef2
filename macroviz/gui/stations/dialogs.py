"""The Stations view's dialogs."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QSpinBox, QWidget

from macroviz.gui.controller import Controller
from macroviz.gui.forms import Form
from macroviz.gui.stations.periods import Period, midnight
from macroviz.session.journals import megabytes, saved_journals

_LONGEST_ALERT_S = 3600
_MOST_DAYS = 3650


def choose_period(window: QWidget, then: Callable[[Period], Any]) -> None:
    form = Form(window, "Period", "The lists, the charts and reports cover this time.", "Show")
    start, end = (QDateTimeEdit(QDateTime.fromSecsSinceEpoch(round(midnight(days)))) for days in (1, 0))
    for name, field in ("From", start), ("To", end):
        field.setCalendarPopup(True)
        field.setDisplayFormat("yyyy-MM-dd HH:mm")
        field.dateTimeChanged.connect(lambda: form.confirm.setEnabled(start.dateTime() < end.dateTime()))
        form.rows.addRow(name, field)

    def chosen() -> None:
        limits = float(start.dateTime().toSecsSinceEpoch()), float(end.dateTime().toSecsSinceEpoch())
        then(Period(" – ".join(f"{datetime.fromtimestamp(limit):%d %b}" for limit in limits), fixed=limits))

    form.accepted.connect(chosen)
    form.open()


def choose_settings(window: QWidget, controller: Controller, then: Callable[[], Any]) -> None:
    settings = controller.settings
    sentence = (
        f"Journals hold readings and titles, never audio, and take {megabytes(sum(saved_journals().values()))} now. "
        "With a limit, a followed station's older journals are deleted for good whenever it starts a new one."
    )
    form = Form(window, "Alerts and storage", sentence, "Save")
    alert = QSpinBox(minimum=1, maximum=_LONGEST_ALERT_S, value=settings.alert_after_s, suffix=" s")
    keep = QSpinBox(maximum=_MOST_DAYS, value=settings.keep_days, suffix=" days")
    keep.setSpecialValueText("Always")
    form.rows.addRow("Alert after dead air or an outage of", alert)
    form.rows.addRow("Keep journals", keep)

    def save() -> None:
        settings.alert_after_s, settings.keep_days = alert.value(), keep.value()
        controller.save_settings()
        then()

    form.accepted.connect(save)
    form.open()
