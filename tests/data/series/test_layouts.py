"""However a table gives its times and its series, the readings come out in order, on the right steps. All generated."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from hornbook.data.series.opening_hours import find_closed_times
from hornbook.data.series.panel import SeriesOptions
from hornbook.data.series.reading import read_series
from hornbook.data.series.seasons import find_season
from hornbook.errors import HornbookError

MONTHS = pd.period_range("2020-01", periods=26, freq="M")
QUARTERS = pd.period_range("2015Q1", periods=26, freq="Q")
WEEKS = pd.date_range("2020-10-05", periods=26, freq="7D")
HOURS = pd.date_range("2024-01-01", periods=72, freq="h")
DAYS = pd.date_range("2024-01-01", periods=60)
YEARS = np.arange(1995, 2021)


def read(table, **asked):
    return read_series(table, None, SeriesOptions(**asked))


def next_labels(series, count=1):
    return series.labels(len(series) + np.arange(count))


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count).round(3)


TIMES = [
    ({"时间": [f"{q.year}年第{'一二三四'[q.quarter - 1]}季度" for q in QUARTERS]}, "2021-Q3"),
    ({"x": QUARTERS.strftime("Q%q %Y")}, "2021-Q3"),
    ({"quarter": QUARTERS.strftime("%Y%q")}, "2021-Q3"),
    ({"period": QUARTERS.strftime("%Y.%q")}, "2021-Q3"),
    ({"year": QUARTERS.year, "quarter": QUARTERS.quarter}, "2021-Q3"),
    ({"fiscal year": QUARTERS.strftime("FY%Y"), "qtr": QUARTERS.strftime("Q%q")}, "2021-Q3"),
    ({"年份": [f"{q.year}年" for q in QUARTERS], "季度": [f"{q.quarter}季度" for q in QUARTERS]}, "2021-Q3"),
    ({"x": MONTHS.strftime("%YM%m")}, "2022-03-01"),
    ({"ym": MONTHS.year * 100 + MONTHS.month}, "2022-03-01"),
    ({"时间": MONTHS.year + MONTHS.month / 100}, "2022-03-01"),
    ({"Year": MONTHS.year, "Month": MONTHS.strftime("%B")}, "2022-03-01"),
    ({"Year": MONTHS.year, "Period": MONTHS.strftime("M%m")}, "2022-03-01"),
    ({"year": MONTHS.year - (MONTHS.month < 4), "month": MONTHS.strftime("%b")}, "2022-03-01"),
    ({"x": WEEKS.strftime("%G-W%V")}, "2021-W14"),
    ({"week": WEEKS.strftime("%G%V")}, "2021-W14"),
    ({"year": WEEKS.strftime("%G"), "week": WEEKS.strftime("%V")}, "2021-W14"),
    ({"x": WEEKS.to_period("W").astype(str)}, "2021-04-05"),
    ({"x": [f"{year}年{half}半年" for year in YEARS for half in "上下"]}, "2021-H1"),
    ({"x": [f"{year}年" for year in YEARS]}, 2021),
    ({"x": YEARS}, 2021),
    ({"x": [f"FY{year}" for year in YEARS]}, "2021"),
    ({"x": [f"{year}/{(year + 1) % 100:02}" for year in YEARS]}, "2021/22"),
    ({"year": 2020 + np.arange(26) / 4}, 2026.5),
    ({"期数": [f"第{number}期" for number in range(1, 27)]}, 27),
    ({"Time (s)": np.arange(26) / 2}, 13),
    ({"month": MONTHS.month}, 27),
    ({"Year": [f"{year} (est.)" if year > 2018 else str(year) for year in YEARS]}, 2021),
    ({"month": DAYS.strftime("%Y-%m"), "day": DAYS.day}, "2024-03-01"),
    ({"date": DAYS.tz_localize("+08:00").astype(str)}, "2024-03-01"),
    ({"date": [f"{day:%F} 09:00:00-0{4 + (day.month == 1)}:00" for day in DAYS]}, "2024-03-01 09:00:00"),
    ({"time": 45292 + np.arange(72) / 24}, "2024-01-04 00:00:00"),
    ({"x": 1_704_067_200 + 3600 * np.arange(72)}, "2024-01-04 00:00:00"),
    ({"dt": DAYS.strftime("%Y%m%d")}, "2024-03-01"),
    ({"Datum": DAYS[:52].strftime("%d.%m.%y")}, "2024-02-22"),
    ({"x": DAYS[:52].strftime("%m.%d.%y")}, "2024-02-22"),
    ({"x": (MONTHS.to_timestamp() + pd.Timedelta(days=14)).strftime("%d.%m.%y")}, "2022-03-15"),
    ({"x": HOURS.strftime("%H.00.00")}, "00:00:00"),
    ({"x": [f"10.05.{second:02}" for second in range(59)]}, "10:05:59"),
    ({"year": DAYS.year, "doy": DAYS.day_of_year}, "2024-03-01"),
    ({"time": HOURS.strftime("%H:%M")}, "00:00:00"),
    ({"stamp": HOURS.strftime("%Y%m%d%H")}, "2024-01-04 00:00:00"),
    ({"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}, "2024-01-04 00:00:00"),
    ({"date": HOURS.strftime("%F"), "Hour Ending": HOURS.hour + 1}, "2024-01-04 01:00:00"),
    (
        {"date": ["2024-01-01"] * 72, "hour": np.arange(72) // 4, "minute": np.arange(72) % 4 * 15},
        "2024-01-01 18:00:00",
    ),
    *(
        ({"date": HOURS.strftime("%F"), name: HOURS.strftime(pattern)}, "2024-01-04 00:00:00")
        for name, pattern in [
            ("hour", "%H"),
            ("time", "%H%M"),
            ("x", "%H时"),
            ("x", "%I %p"),
            ("x", "%H:00-%H:59"),
            ("x", "%H.00.00"),
        ]
    ),
]


@pytest.mark.parametrize(("columns", "label"), TIMES, ids=lambda case: str(case)[:30])
def test_newest_first_is_sorted_and_later_data_is_read_alike(columns, label):
    table = pd.DataFrame({name: list(cells) for name, cells in columns.items()})
    table["v"] = noise(len(table))
    table[::-1].to_csv("t.csv", index=False)
    panel = read("t.csv")
    [series] = panel.series
    assert series.values.tolist() == table["v"].tolist()
    assert next_labels(series) == [label]
    [recent] = read_series(table[-15:], None, SeriesOptions.from_json(panel.options.to_json())).series
    assert recent.values.tolist() == table["v"][-15:].tolist()


def test_a_workbook_with_times_of_day_beside_merged_dates():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["day", "at", "v"])
        for row, moment in enumerate(HOURS, start=1):
            if not moment.hour:
                sheet.write_datetime(row, 0, moment.date(), book.add_format({"num_format": "d/m/yy"}))
            sheet.write_datetime(row, 1, datetime.time(moment.hour), book.add_format({"num_format": "h:mm"}))
            sheet.write(row, 2, row)
    [series] = read("t.xlsx").series
    assert series.values.tolist() == list(range(1, 73))
    assert next_labels(series) == ["2024-01-04 00:00:00"]


@pytest.mark.parametrize(
    "columns",
    [
        {"时间": ["甲辰年冬", "甲辰年秋", "甲辰年夏"]},
        {"x": ["Winter 2024", "Autumn 2024", "Summer 2024"]},
        {"month": ["Mar", "Feb", "Jan"]},
        {"x": [f"1月{day}日" for day in range(9, 0, -1)]},
    ],
)
def test_times_that_cannot_be_read_are_refused_by_name(columns):
    table = pd.DataFrame(columns).assign(v=lambda rows: -rows.index)
    with pytest.raises(HornbookError, match=f"{next(iter(columns))!r} looks like the time.*date_column=none"):
        read(table)
    assert read(table, time_columns=[]).series[0].values.tolist() == table["v"].tolist()


@pytest.mark.parametrize("code", [-200, -999, -9999, 9999, 1e30])
def test_a_code_for_missing_is_a_gap(code):
    clean = 20 + noise(60)
    clean[[5, 6, 40]] = np.nan
    table = pd.DataFrame({"date": DAYS, "v": np.nan_to_num(clean, nan=code)})
    panel = read(table)
    np.testing.assert_equal(panel.series[0].values, clean)
    np.testing.assert_equal(read_series(table[39:42], None, panel.options).series[0].values, clean[39:42])


def test_the_user_settles_codes_and_the_header():
    table = {"v": [20, 21, 0, -9999, 22, 23]}
    np.testing.assert_equal(read(table, missing="0+-9999").series[0].values, [20, 21, np.nan, np.nan, 22, 23])
    assert read(table, missing="none").series[0].values.tolist() == table["v"]
    for text, header, values in [("7\n5\n6\n", "true", [5, 6]), ("ND\n5\n6\n7\n8\n", "false", [5, 6, 7, 8])]:
        Path("t.csv").write_text(text)
        panel = read("t.csv", header=header)
        assert panel.series[0].values.tolist() == values
        assert read_series("t.csv", None, panel.options).fingerprint == panel.fingerprint


# Opening times

ALL_HOURS = pd.date_range("2024-01-01", periods=24 * 7 * 7, freq="h")
HOUR, WEEKDAY = ALL_HOURS.hour, ALL_HOURS.day_of_week
OPEN = {
    "office hours": (HOUR >= 9) & (HOUR < 17) & (WEEKDAY < 5),
    "a lunch break and half of Saturday": HOUR.isin([9, 10, 11]) & (WEEKDAY < 6) | HOUR.isin([13, 14]) & (WEEKDAY < 5),
    "nights": (HOUR >= 20) | (HOUR < 3),
    "three uneven times a day": HOUR.isin([8, 12, 18]),
    "Sunday to Thursday": (HOUR == 0) & ~WEEKDAY.isin([4, 5]),
    "three days a week": (HOUR == 10) & WEEKDAY.isin([0, 2, 4]),
}


@pytest.mark.parametrize("name", OPEN)
def test_the_next_steps_are_the_next_opening_times(name):
    times = ALL_HOURS[OPEN[name]]
    past = times[times < "2024-02-12"]
    table = pd.DataFrame({"time": past, "v": noise(len(past))}).drop(7)
    panel = read(table)
    assert np.flatnonzero(np.isnan(panel.series[0].values)).tolist() == [7]
    for part in (panel, read_series(table[9:], None, SeriesOptions.from_json(panel.options.to_json()))):
        assert pd.to_datetime(next_labels(part.series[0], len(times) - len(past))).tolist() == list(times[len(past) :])


def test_a_day_of_opening_hours_is_a_season_and_one_late_evening_is_no_opening_time():
    times = ALL_HOURS[(HOUR >= 9) & (HOUR < 17)][:100]
    assert find_season(read({"time": times, "v": times.hour + noise(100) / 9}).series[0]) == 8
    times = ALL_HOURS[OPEN["office hours"] | (ALL_HOURS == "2024-01-10 17:00")]
    panel = read({"time": times, "v": noise(len(times))})
    assert len(panel.series[0]) == len(times) - 1
    assert panel.notes.skipped == {"outside the usual opening times": ["line 65"]}


@pytest.mark.parametrize(("frequency", "count"), [("h", 100), ("h", 400), ("D", 60), ("D", 800), ("MS", 48)])
def test_random_gaps_and_a_breakdown_are_not_closed_times(frequency, count):
    times = pd.date_range("2020-01-01", periods=count, freq=frequency)
    for seed, share in enumerate([0.03, 0.1, 0.3]):
        kept = np.random.default_rng(seed).random(count) > share
        kept[count // 3 : count // 2] = False
        [series] = read({"time": times[kept], "v": noise(kept.sum())}).series
        assert not series.clock.closed
        assert not find_closed_times(series)


# Several series


def shops(**columns):
    table = pd.DataFrame({"date": DAYS.repeat(4), "v": noise(240)})
    return table.assign(**{name: np.resize(cells, 240) for name, cells in columns.items()})


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"x": list("abcd")}, ["x"]),
        ({"x": [7, 8, 9, 10]}, ["x"]),
        ({"store": [1, 1, 2, 2], "x": list("ab")}, ["store", "x"]),
        ({"price": [5, 6, 7, 8], "x": list("abcd"), "promo": list("yynyn")}, ["x"]),
        ({"weather": np.random.default_rng(0).choice(list("abcdefgh"), 240)}, None),
    ],
)
def test_keys_are_found(columns, keys):
    table = shops(**columns)
    panel = read(table.sample(frac=1, random_state=0), target="v")
    assert panel.options.series_columns == keys
    groups = table.groupby(keys) if keys else [((), table)]
    expected = {tuple(map(str, key)): rows.groupby("date")["v"].mean().tolist() for key, rows in groups}
    assert {series.key: pytest.approx(series.values.tolist()) for series in panel.series} == expected


def test_series_that_are_sparse_late_uneven_or_undated_are_still_apart():
    table = shops(x=list("abcd"))
    assert len(read(table.rename(columns={"x": "门店"}).sample(frac=0.4, random_state=0)).series) == 4
    assert len(read(table.assign(v=table.v + 100 * (table.x == "a")).sample(frac=0.4, random_state=0)).series) == 4
    assert list(map(len, read(table[(table.x == "a") | (table.x == "b") & (table.index > 220)]).series)) == [60, 5]
    uneven = shops(sensor=list("abcd")).assign(date=table.date + pd.to_timedelta(table.index % 4, "s"))
    for rows in (uneven, uneven.drop(columns="date")):
        assert read(rows).series[1].values.tolist() == table.v[1::4].tolist()


def test_the_user_settles_the_keys():
    table = shops(x=list("aabb"), y=list("cd"))
    assert len(read(table, series_columns=[]).series) == 1
    assert len(read(table, series_columns=["y"]).series) == 2


def test_repeated_rows_with_a_description_are_one_series():
    table = pd.DataFrame({"date": DAYS, "weather": np.repeat(["rain", "sun", "fog"], 20), "v": noise(60)})
    table["v"] += 50 * (table.weather == "rain")
    for change in (0, 0.1):
        again = table[::5].assign(weather="mist", v=table.v[::5] + change)
        assert len(read(pd.concat([table, again])).series) == 1


def test_every_series_is_cut_at_the_same_time():
    table = shops(x=list("abcd"))
    train, val = read(table[(table.x != "b") | (table.date >= "2024-02-01")]).split()
    assert {next_labels(series)[0] for series in train.series} == {"2024-02-24"}
    assert {len(series) - series.scored_from for series in val.series} == {6}


# Periods along the header


@pytest.mark.parametrize("pattern", ["%Y年%m月", "%Y%m", "%YM%m", "%m/28/%y"])
def test_periods_along_the_header(pattern):
    rows = pd.DataFrame(noise(104).reshape(4, 26), columns=MONTHS.strftime(pattern))
    labels = pd.DataFrame({"地区": list("北北南南"), "指标": ["产量(吨)", "销量"] * 2})
    pd.concat([labels, rows.iloc[:, ::-1]], axis=1).to_csv("t.csv", index=False)
    panel = read("t.csv", target="产量")
    assert {series.key: series.values.tolist() for series in panel.series} == {
        ("北",): rows.iloc[0].tolist(),
        ("南",): rows.iloc[2].tolist(),
    }
    for first in (panel, read("t.csv")):
        assert read_series("t.csv", None, first.options).fingerprint == first.fingerprint
    assert len(first.series) == 4
    with pytest.raises(HornbookError, match="销量"):
        read("t.csv", target="库存")


def test_months_beside_a_year_and_hours_beside_a_date():
    values = noise(72)
    for label, names in [
        ({"Year": range(2018, 2024)}, MONTHS[:12].strftime("%b")),
        ({"date": DAYS[:3]}, HOURS[:24].strftime("%H:%M")),
    ]:
        table = pd.DataFrame(values.reshape(-1, len(names)), columns=names).assign(**label)
        assert read(table).series[0].values.tolist() == values.tolist()
