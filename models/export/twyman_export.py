def model(dbt, session):
    from twyman.running.publishing import export

    dbt.config(materialized="table")
    tables = {
        "experiment_causes": dbt.ref("experiment_causes"),
        "experiment_checks": dbt.ref("experiment_checks"),
        "experiment_daily": dbt.ref("experiment_daily"),
        "experiment_days_since_exposure": dbt.ref("experiment_days_since_exposure"),
        "experiment_decisions": dbt.ref("experiment_decisions"),
        "experiment_guardrails": dbt.ref("experiment_guardrails"),
        "experiment_inputs": dbt.ref("experiment_inputs"),
        "experiment_metrics": dbt.ref("experiment_metrics"),
        "experiment_overview": dbt.ref("experiment_overview"),
        "experiment_plans": dbt.ref("experiment_plans"),
        "experiment_programme": dbt.ref("experiment_programme"),
        "experiment_quantiles": dbt.ref("experiment_quantiles"),
        "experiment_results": dbt.ref("experiment_results"),
        "experiment_reviews": dbt.ref("experiment_reviews"),
        "experiment_rollouts": dbt.ref("experiment_rollouts"),
        "experiment_runs": dbt.ref("experiment_runs"),
    }
    results = {name: table.to_arrow_table() for name, table in tables.items()}
    return export(results, dbt.ref("twyman_history"), session)
