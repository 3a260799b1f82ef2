"""The dark and the light colours, and the style sheet that gives them to Qt's own widgets."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette

TEXT_PX = 14


@dataclass(frozen=True)
class Colors:
    """Those for text have a contrast of at least 4.5 on `background` and `panel`, as WCAG 2 asks."""

    background: str
    panel: str
    control: str  # Buttons and menus.
    raised: str  # What is chosen or pointed at.
    selection: str
    outline: str
    text: str
    muted: str
    accent: str
    warning: str
    alarm: str
    energy: str
    warning_ground: str
    alarm_ground: str
    axis_colors: tuple[str, str, str]
    # The music's colours are scaled and then lifted: pure blue is lost on a dark ground, and yellow on a light one.
    tint_scale: float
    tint_lift: int


DARK = Colors(
    background="#0f1115",
    panel="#181b22",
    control="#20242e",
    raised="#2a3040",
    selection="#35507f",
    outline="#4a5163",
    text="#e9ebf0",
    muted="#9aa1b4",
    accent="#41d67c",
    warning="#ffc861",
    alarm="#ff5c5c",
    energy="#ffc24d",
    warning_ground="#33290f",
    alarm_ground="#6b1f24",
    axis_colors=("#41d67c", "#5a9cff", "#ff5c5c"),
    tint_scale=0.8,
    tint_lift=51,
)
LIGHT = Colors(
    background="#eceef2",
    panel="#ffffff",
    control="#dde1e8",
    raised="#e3e7ee",
    selection="#bcd2f7",
    outline="#b3b9c6",
    text="#16181d",
    muted="#555b68",
    accent="#0d7738",
    warning="#925700",
    alarm="#c22525",
    energy="#d18400",
    warning_ground="#fdefcd",
    alarm_ground="#fbd0d0",
    axis_colors=("#0d7738", "#1f5fd0", "#c22525"),
    tint_scale=0.76,
    tint_lift=8,
)


def palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    made = QPalette(QColor(colors.raised), QColor(colors.background))
    by_role = {
        role.Base: colors.panel,
        role.AlternateBase: colors.background,
        role.Highlight: colors.selection,
        role.PlaceholderText: colors.muted,
        role.Link: colors.axis_colors[1],
    }
    by_role |= dict.fromkeys((role.Text, role.WindowText, role.ButtonText, role.HighlightedText), colors.text)
    for name, color in by_role.items():
        made.setColor(name, QColor(color))
    faded = QColor(colors.muted)
    faded.setAlphaF(0.6)
    for name in role.Text, role.WindowText, role.ButtonText:
        made.setColor(QPalette.ColorGroup.Disabled, name, faded)
    return made


def top_row_style(scale: float) -> str:
    """For the menu bar and the row of controls, `scale` times their usual size."""
    return _TOP_ROW_STYLE.format(*(round(pixels * scale) for pixels in (TEXT_PX, 26, 18, 16, 28)))


def view_style(scale: float) -> str:
    """The same for the type in the views."""
    return _VIEW_STYLE.format(*(round(pixels * scale) for pixels in (TEXT_PX, 12, 7, 24)))


def style_sheet(colors: Colors) -> str:
    return _STYLE.format(**vars(colors), text_px=TEXT_PX)


_TOP_ROW_STYLE = """
QWidget, QTabBar#switcher {{ font-size: {0}px; }}
QTabBar#switcher::tab {{ height: {1}px; padding: 0 {3}px; }}
QToolButton, QPushButton, QLineEdit {{ min-height: {4}px; max-height: {4}px; padding-top: 1px; padding-bottom: 1px; }}
QLineEdit QToolButton {{ min-height: 0; padding: 0; }}
QToolButton#icon {{ qproperty-iconSize: {2}px; }}
"""
_VIEW_STYLE = """
QWidget {{ font-size: {0}px; }}
QTabBar, #small {{ font-size: {1}px; }}
QTabBar::tab {{ margin: 0 {2}px 4px; }}
QLabel#heading {{ font-size: {3}px; }}
"""
_STYLE = """
QFrame#panel {{ background: {panel}; border-radius: 6px; }}
QLabel#heading {{ font-size: 24px; font-weight: bold; }}
QLabel#muted {{ color: {muted}; }}
QPushButton, QToolButton {{ background: {control}; border: 1px solid {control}; }}
QPushButton, QToolButton {{ border-radius: 5px; padding: 6px 12px; }}
QPushButton:hover, QToolButton:hover {{ background: {raised}; border-color: {outline}; }}
QPushButton:focus, QToolButton:focus {{ border-color: {muted}; }}
QPushButton:disabled, QToolButton:disabled {{ color: {outline}; }}
QPushButton#primary {{ background: {accent}; color: {panel}; font-weight: bold; }}
QPushButton#primary:focus {{ border-color: {text}; }}
QPushButton#small {{ background: none; border-color: {outline}; padding: 1px 10px; font-size: 12px; }}
QToolButton#small {{ padding: 1px 8px; font-size: 12px; }}
QComboBox#small {{ font-size: 12px; }}
QPushButton#small:focus, QPushButton#small:hover {{ border-color: {text}; }}
QToolButton::menu-indicator {{ image: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {muted}; border-radius: 2px; }}
QToolButton#icon, QFileDialog QToolButton {{ padding: 6px; }}
QMenuBar {{ background: {background}; color: {muted}; padding: 2px 6px 0 6px; }}
QMenuBar::item:selected {{ background: {control}; color: {text}; }}
QMenu {{ background: {panel}; border: 1px solid {outline}; padding: 4px 0; }}
QMenu::item:selected {{ background: {selection}; }}
QToolTip {{ background: {panel}; color: {text}; border: 1px solid {outline}; padding: 4px; }}
QLineEdit, QListWidget {{ border: 1px solid {outline}; border-radius: 4px; padding: 4px; }}
QLineEdit:focus, QListWidget:focus {{ border-color: {muted}; }}
QTabWidget::pane {{ border: none; }}
QTabBar {{ font-size: 12px; }}
QTabBar::tab {{ background: {panel}; color: {muted}; padding: 4px 0; margin: 0 7px 4px; border: none; }}
QTabBar::tab:selected {{ color: {text}; border-bottom: 2px solid {muted}; }}
QTabBar::tab:selected:focus {{ border-bottom-color: {accent}; }}
QTabBar QToolButton {{ padding: 0; }}
QTabBar#switcher {{ background: {control}; border-radius: 6px; font-size: {text_px}px; }}
QTabBar#switcher::tab {{ background: none; height: 26px; padding: 0 16px; margin: 2px; }}
QTabBar#switcher::tab {{ border: 1px solid transparent; border-radius: 5px; }}
QTabBar#switcher::tab:selected {{ background: {selection}; }}
QTabBar#switcher::tab:selected:focus {{ border-color: {muted}; }}
QScrollBar {{ background: {panel}; }}
QScrollBar:vertical {{ width: 8px; }}
QScrollBar:horizontal {{ height: 8px; }}
QScrollBar::handle {{ background: {outline}; border-radius: 4px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QSlider::groove:horizontal {{ background: {outline}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {text}; width: 12px; margin: -4px 0; border-radius: 6px; }}
QSlider::handle:horizontal:focus {{ background: {accent}; }}
"""
