"""The Insights page: metrics, thresholds, evidence and model comparison."""

import itertools
from dataclasses import astuple

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QScrollArea

from nbmail.classifier.distributions import to_log_odds
from nbmail.cli.serializers import serialize_evaluation
from nbmail.gui import theme
from nbmail.gui.formatting import format_fraction
from nbmail.gui.insights.page import InsightsPage
from nbmail.gui.insights.plot import Plot
from nbmail.library import library
from nbmail.library.queries import insights
from nbmail.library.queries.insights import evaluate_thresholds
from nbmail.library.training import labels
from tests.helpers.gui.tables import click_cell, get_cells, get_label_texts, replace_text

ACTIVITY_TAB, RESULTS_TAB, CURVES_TAB, EVIDENCE_TAB, COMPARISON_TAB = range(5)


def open_insights(user, tab=RESULTS_TAB):
    user.click_menu("Filter", "Insights")
    page = user.window.findChild(InsightsPage)
    user.wait_until_idle()
    user.click(page.tab_bar, page.tab_bar.tabRect(tab).center())
    user.wait_until_idle()
    return page


def get_confusion_counts(page):
    return [int(cell.text()) for cell in page.tabs.results.confusion_matrix_card.cells]


def map_to_pixel(plot, x, y):
    for _ in range(2):  # an axis computes its width when it is painted
        plot.grab()
        QApplication.sendPostedEvents()
    return plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(x, y)))


def drag_threshold(user, plot, start, end):
    user.qtbot.mouseMove(plot.viewport(), start)
    user.qtbot.mousePress(plot.viewport(), Qt.LeftButton, pos=start)
    moves = itertools.cycle([end, end + QPoint(0, 1)])

    def move_and_check_dragging():  # pyqtgraph skips moves that come in quick succession
        user.qtbot.mouseMove(plot.viewport(), next(moves))
        return any(line.moving for line in plot.threshold_lines)

    user.wait_until(move_and_check_dragging)
    user.qtbot.mouseRelease(plot.viewport(), Qt.LeftButton, pos=end)
    user.wait_until_idle()


def test_insights_too_few_labels_shows_shortfall(trained_library, user):
    labels.label_messages(trained_library, [*range(1, 19), *range(41, 61)], None)
    page = open_insights(user)
    assert "Label 3 more as not spam and 5 more as spam" in get_label_texts(page)
    labels.label_messages(trained_library, range(1, 4), "ham")
    user.wait_until(lambda: "Label 5 more as spam" in get_label_texts(page))
    labels.label_messages(trained_library, range(41, 46), "spam")
    user.wait_until(
        lambda: any("Each of your 50 labelled messages" in text for text in get_label_texts(page))
    )


def test_insights_metrics_match_cli_output(trained_library, user):
    labels.label_messages(trained_library, [41], "ham")
    page, cli_output = (
        open_insights(user),
        serialize_evaluation(insights.evaluate_library(trained_library)),
    )
    assert get_confusion_counts(page) == list(cli_output["confusion"].values())
    assert page.tabs.results.false_positive_card.count_button.text() == str(cli_output["good_lost"])
    assert page.tabs.results.true_positive_card.count_button.text() == str(cli_output["spam_caught"])
    assert page.tabs.results.true_positive_card.detail_label.text().startswith("of 39 labelled spam")
    estimate_text = page.tabs.results.estimate_label.text
    user.wait_until(lambda: format(cli_output["estimate"]["recall"], ".0%") in estimate_text())
    assert (page.chart_data.histogram.ham_counts.sum(), page.chart_data.histogram.spam_counts.sum()) == (
        41,
        39,
    )

    user.qtbot.keyClick(page.tab_bar, Qt.Key_Right)
    assert page.tabs.curves.isVisible()
    assert format_fraction(cli_output["auc"], 4) in page.tabs.curves.roc_curve.summary_label.text()
    assert list(page.tabs.curves.calibration_curve.plot.listDataItems()[-1].yData) == [
        point["found"] for point in cli_output["reliability"]
    ]
    assert list(page.tabs.curves.learning_curve.plot.listDataItems()[0].yData) == [
        point["error_rate"] for point in cli_output["learning_curve"]
    ]


def test_threshold_drag_previews_and_applies_on_request(trained_library, user):
    page = open_insights(user)
    plot, (ham_field, spam_field) = page.tabs.results.histogram, page.tabs.results.threshold_fields
    drag_threshold(user, plot, map_to_pixel(plot, to_log_odds(0.99), 0), map_to_pixel(plot, 11, 0))
    assert to_log_odds(spam_field.parse_number()) == pytest.approx(11, abs=0.2)
    assert get_confusion_counts(page) == list(
        astuple(
            evaluate_thresholds(
                trained_library, page.chart_data.out_of_fold_scores, 0.2, spam_field.parse_number()
            )
        )
    )
    assert trained_library.read_settings().spam_threshold == 0.99
    user.click_button("Revert", page)
    user.wait_until_idle()
    assert plot.threshold_lines[1].value() == pytest.approx(to_log_odds(0.99))

    drag_threshold(user, plot, map_to_pixel(plot, to_log_odds(0.99), 0), map_to_pixel(plot, -8, 0))
    assert spam_field.text() == "50"
    drag_threshold(user, plot, map_to_pixel(plot, to_log_odds(0.2), 0), map_to_pixel(plot, 8, 0))
    assert ham_field.text() == "50"
    user.click_button("Use these thresholds", page)
    user.wait_until(
        lambda: (
            (trained_library.read_settings().ham_threshold, trained_library.read_settings().spam_threshold)
            == (0.5, 0.5)
        )
    )


def test_threshold_fields_accept_typing_and_track_settings(trained_library, user):
    page = open_insights(user)
    results, true_positive_count = page.tabs.results, get_confusion_counts(page)[-1]
    replace_text(user, results.threshold_fields[1], "30\r")
    user.wait_until(lambda: "at least 0.5" in results.error_label.text())
    replace_text(user, results.threshold_fields[1], "99.99999999\r")
    user.wait_until(lambda: trained_library.read_settings().spam_threshold == 0.9999999999)
    user.wait_until(lambda: get_confusion_counts(page)[-1] < true_positive_count)
    assert not results.error_label.isVisible()
    library.update_settings(trained_library, ham_threshold=0.05)
    user.wait_until(lambda: results.threshold_fields[0].text() == "5")


def test_evidence_tab_mislabeled_message_ranks_first_and_opens(trained_library, user):
    labels.label_messages(trained_library, [41], "ham")
    page = open_insights(user, EVIDENCE_TAB)
    tab, evaluation = page.tabs.evidence, page.chart_data.evaluation
    subject, label, _ = get_cells(tab.hardest_table)[0]
    assert (subject.split()[-1], label) == ("s0", "Not spam")
    click_cell(user, tab.hardest_table, subject)
    assert subject in tab.caption_label.text()
    with user.qtbot.waitSignal(user.context.message_requested) as blocker:
        user.qtbot.keyClick(tab.hardest_table, Qt.Key_Return)
    assert blocker.args == [41]
    assert not page.isVisible()

    open_insights(user, EVIDENCE_TAB)
    index = (evaluation.content_log_odds + evaluation.header_log_odds).argmin()
    point = map_to_pixel(
        tab.scatter_plot, evaluation.content_log_odds[index], evaluation.header_log_odds[index]
    )
    with user.qtbot.assertNotEmitted(user.context.message_requested):
        user.click(tab.scatter_plot.viewport(), QPoint(2, 2))
    user.qtbot.mouseMove(tab.scatter_plot.viewport(), point)
    user.wait_until(lambda: page.chart_data.subjects[index] in tab.caption_label.text())
    with user.qtbot.waitSignal(user.context.message_requested) as blocker:
        user.click(tab.scatter_plot.viewport(), point)
    assert blocker.args == [page.chart_data.ids[index]]


def test_comparison_tab_applies_best_or_selected_model(trained_library, user):
    library.update_settings(trained_library, alpha=100.0)
    page = open_insights(user, COMPARISON_TAB)
    user.click_button("Start comparing", page)
    user.click_button("Cancel", page)
    assert not get_cells(page.tabs.comparison.table)
    user.click_button("Start comparing", page)
    rows = user.wait_until(lambda: get_cells(page.tabs.comparison.table))
    assert {row[0] for row in rows} >= {"Tuned multinomial (in use)", "Textbook multinomial", "Bernoulli"}
    assert [row[2] for row in rows] == sorted((row[2] for row in rows), key=float)

    best_model = page.tabs.comparison.table.get_value(page.tabs.comparison.table.get_items()[0])
    user.click_button("Use the best", page)
    user.wait_until(lambda: "You are using the best of these." in get_label_texts(page))
    assert trained_library.read_settings().model == best_model
    click_cell(user, page.tabs.comparison.table, "Tuned multinomial")
    selected_model = page.tabs.comparison.table.get_selected_value()
    user.click_button("Use the selected", page)
    user.wait_until(lambda: trained_library.read_settings().model == selected_model)
    labels.label_messages(trained_library, [81], "ham")
    user.wait_until(lambda: "Your labels have changed since this comparison." in get_label_texts(page))


def test_insights_while_hidden_defers_refresh_until_shown(trained_library, user):
    page = open_insights(user)
    user.context.open_message(1)
    labels.label_messages(trained_library, [81], "ham")
    user.wait_until(lambda: user.context.overview.ham_label_count == 41)
    user.wait_until_idle()
    assert len(page.chart_data.ids) == 80
    assert sum(get_confusion_counts(open_insights(user))) == 81


def test_insights_tracks_theme_and_language_and_fits_small_screen(user):
    user.window.resize(1280, 690)
    page = open_insights(user)
    replace_text(user, page.tabs.results.threshold_fields[0], "7")
    user.context.set_theme("dark")
    user.wait_until_idle()
    for tab in (CURVES_TAB, EVIDENCE_TAB, RESULTS_TAB):
        open_insights(user, tab)
    assert {plot.backgroundBrush().color().name() for plot in page.findChildren(Plot)} == {
        theme.DARK_COLORS.base
    }
    assert page.tabs.results.histogram.threshold_lines[0].value() == pytest.approx(to_log_odds(0.07))
    assert all(plot.accessibleName() for plot in page.findChildren(Plot))
    for button in page.tabs.results.findChildren(QPushButton):
        assert button.visibleRegion().boundingRect() == button.rect()
    assert user.window.size().toTuple() == (1280, 690)
    user.context.set_language("zh_CN")
    user.wait_until(lambda: user.window.workspace.current_page is not page)
    tab_bar = user.window.workspace.current_page.tab_bar
    user.click(tab_bar, tab_bar.tabRect(RESULTS_TAB).center())
    user.wait_until(
        lambda: (
            "混淆矩阵"
            in [frame.accessibleName() for frame in user.window.findChildren(QFrame) if frame.isVisible()]
        )
    )


@pytest.mark.parametrize(
    ("fraction", "text"),
    [(0, "0%"), (1, "100%"), (0.891, "89.1%"), (0.99996, "99.996%"), (0.00001, "0.001%")],
)
def test_format_fraction_near_bounds_does_not_round_to_them(fraction, text):
    assert format_fraction(fraction) == text


def test_insights_small_window_needs_no_horizontal_scrolling(user):
    page = open_insights(user)
    (scroll_area,) = [area for area in page.findChildren(QScrollArea) if area.isVisible()]
    user.wait_until(lambda: "curves" in vars(page.tabs) and not scroll_area.verticalScrollBar().maximum())
    user.window.resize(660, 400)
    user.qtbot.keyClick(page.tab_bar, Qt.Key_Right)
    user.wait_until(lambda: page.tabs.curves.is_column)
    assert scroll_area.horizontalScrollBar().maximum() == 0
