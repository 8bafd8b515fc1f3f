"""The sensitivity presets in the settings dialog."""

import pytest

from nbmail.gui.dialogs.settings import SettingsDialog
from nbmail.gui.translation import tr
from nbmail.library.library import update_settings
from nbmail.library.queries.performance import estimate_performance
from nbmail.library.queries.sensitivity import Sensitivity
from nbmail.library.settings import Settings
from tests.helpers.gui.tables import get_label_texts, replace_text

GENERAL_TAB, ADVANCED_TAB = range(2)


def open_settings(user):
    user.click_menu("File", "Settings")
    dialog = user.wait_for_dialog(SettingsDialog)
    user.wait_until_idle()
    return dialog


def click_tab(user, dialog, index):
    user.click(dialog.tab_bar, dialog.tab_bar.tabRect(index).center())
    user.wait_until_idle()


def get_checked_presets(dialog):
    return [preset for preset, row in dialog.sensitivity_panel.rows.items() if row.button.isChecked()]


def test_settings_default_opens_with_balanced_and_estimates(trained_library, user):
    dialog = open_settings(user)
    assert get_checked_presets(dialog) == [Sensitivity.BALANCED]
    for preset, row in dialog.sensitivity_panel.rows.items():
        estimate = estimate_performance(trained_library, preset.value)
        assert row.recall_label.text() == f"{estimate.recall:.0%}"
        bound = float(row.false_positive_label.text().removeprefix("<").removesuffix("%")) / 100
        assert 0 <= bound - estimate.false_positive_interval[1] < 0.001
        assert row.recommended_label.isVisible() == (preset is Sensitivity.BALANCED)
    advanced_fields = (
        dialog.spam_threshold_field,
        dialog.word_model_combo,
        dialog.alpha_field,
        dialog.calibration_combo,
    )
    assert not any(field.isVisible() for field in advanced_fields)
    click_tab(user, dialog, ADVANCED_TAB)
    assert all(field.isVisible() for field in advanced_fields)


@pytest.mark.parametrize(
    ("name", "spam_threshold"), [("Cautious", 0.999), ("Balanced", 0.99), ("Aggressive", 0.9)]
)
def test_preset_click_saves_both_thresholds(trained_library, user, name, spam_threshold):
    update_settings(trained_library, spam_threshold=0.7, ham_threshold=0.4, alpha=0.5)
    dialog = open_settings(user)
    user.click_button(name, dialog)
    assert trained_library.read_settings().spam_threshold == 0.7
    user.click_button("Save", dialog)
    user.wait_for_status("Settings saved")
    settings = trained_library.read_settings()
    assert (settings.spam_threshold, settings.ham_threshold) == (spam_threshold, 0.2)
    assert settings.model.alpha == 0.5
    assert get_checked_presets(open_settings(user)) == [Sensitivity[name.upper()]]


def test_custom_threshold_clears_preset_and_shows_its_estimate(trained_library, user):
    dialog = open_settings(user)
    custom_label = dialog.sensitivity_panel.custom_label
    click_tab(user, dialog, ADVANCED_TAB)
    replace_text(user, dialog.spam_threshold_field, "99.9")
    assert get_checked_presets(dialog) == [Sensitivity.CAUTIOUS]
    replace_text(user, dialog.spam_threshold_field, "99.99999")
    click_tab(user, dialog, GENERAL_TAB)
    assert not get_checked_presets(dialog)
    assert f"about {estimate_performance(trained_library, 0.9999999).recall:.0%}" in custom_label.text()
    assert custom_label.isVisible()
    user.click_button("Restore defaults", dialog)
    assert get_checked_presets(dialog) == [Sensitivity.BALANCED]
    assert not custom_label.isVisible()


def test_preset_arrow_key_selects_next_preset(trained_library, user):
    dialog = open_settings(user)
    user.click_button("Balanced", dialog)
    dialog.activateWindow()
    user.wait_until(dialog.sensitivity_panel.rows[Sensitivity.BALANCED].button.hasFocus)
    user.press_keys("Up", "Return")
    user.wait_until(lambda: trained_library.read_settings() == Settings(spam_threshold=0.999))


def test_settings_untrained_library_recommends_balanced_without_estimates(new_user):
    dialog = open_settings(new_user)
    assert tr("Label some mail to see what to expect.") in get_label_texts(dialog)
    assert {row.recall_label.text() for row in dialog.sensitivity_panel.rows.values()} == {"–"}
    assert dialog.sensitivity_panel.rows[Sensitivity.BALANCED].recommended_label.isVisible()
