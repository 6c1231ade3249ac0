import pytest

from twyman import mean_effect, quantile_effect


def test_national_supported_work(public_table):
    nsw = public_table("nsw.csv")

    mean = mean_effect(nsw.re78, nsw.treat)
    quantiles = quantile_effect(nsw.re78, nsw.treat, [0.1, 0.3, 0.5, 0.9])

    assert (mean.effect, mean.std_error) == pytest.approx((1794.343, 670.9967), abs=1e-3)
    assert [q.effect for q in quantiles] == pytest.approx([0, 929.884, 1148.73, 3275.6], abs=0.01)


@pytest.mark.parametrize(
    ("variant", "effect", "std_error"),
    [("small", 13.89899, 2.454), ("regular+aide", 0.31394, 2.271)],
)
def test_tennessee_class_sizes(public_table, variant, effect, std_error):
    star = public_table("star.csv.gz")
    star = star[star.stark.isin(["regular", variant])]
    score = star.readk + star.mathk

    result = mean_effect(score.fillna(0), star.stark == variant, denominator=score.notna())

    assert (result.control_value, result.effect) == pytest.approx((918.04289, effect), abs=1e-5)
    assert result.std_error == pytest.approx(std_error, abs=1e-3)


@pytest.mark.parametrize(
    ("columns", "plain", "pooled_slope"),
    [
        (["sessions"], 0.674, 0.603),
        (["orders"], 0.117732, 0.00733),
        (["revenue"], 0.123, 0.00674),
        (["orders", "sessions"], 0.0762, 0.00229),
    ],
)
def test_tea_tastings_example(public_table, columns, plain, pooled_slope):
    users = public_table("tea_tasting_users.csv")
    arguments = users[columns[0]], users.variant, *(users[name] for name in columns[1:])

    adjusted = mean_effect(*arguments, covariates=users[[f"{name}_covariate" for name in columns]])

    assert mean_effect(*arguments).p_value == pytest.approx(plain, rel=0.01)
    assert adjusted.p_value == pytest.approx(pooled_slope, rel=0.2)


def test_cookie_cats(public_table):
    players = public_table("cookie_cats.csv.gz")
    treated = players.version != "gate_30"

    retention = mean_effect(players.retention_7, treated)
    rounds = quantile_effect(players.sum_gamerounds, treated, [0.25, 0.5, 0.75, 0.9, 0.99])

    assert (retention.effect, retention.std_error) == pytest.approx((-0.008201298, 0.002592043))
    assert [q.control_value for q in rounds] == [5, 17, 50, 135, 493]
    assert [q.variant_value for q in rounds] == [5, 16, 52, 134, 493]
