def model(dbt, session):
    from twyman.steps.findings import findings_step

    dbt.config(materialized="table")
    tables = {
        "twyman_plan": dbt.ref("twyman_plan"),
        "twyman_input_contract": dbt.ref("twyman_input_contract"),
        "twyman_row_counts": dbt.ref("twyman_row_counts"),
        "twyman_reuse": dbt.ref("twyman_reuse"),
        "twyman_evaluation_counts": dbt.ref("twyman_evaluation_counts"),
        "twyman_enrolment_counts": dbt.ref("twyman_enrolment_counts"),
        "twyman_centres": dbt.ref("twyman_centres"),
        "twyman_moments": dbt.ref("twyman_moments"),
        "twyman_histograms": dbt.ref("twyman_histograms"),
        "twyman_count_moments": dbt.ref("twyman_count_moments"),
        "twyman_daily_bins": dbt.ref("twyman_daily_bins"),
        "twyman_cumulative_moments": dbt.ref("twyman_cumulative_moments"),
        "twyman_cumulative_user_bins": dbt.ref("twyman_cumulative_user_bins"),
        "twyman_tenure_moments": dbt.ref("twyman_tenure_moments"),
        "twyman_event_volumes": dbt.ref("twyman_event_volumes"),
        "twyman_interaction_moments": dbt.ref("twyman_interaction_moments"),
        "twyman_capped_moments": dbt.ref("twyman_capped_moments"),
    }
    return findings_step(lambda name: tables[name].to_arrow_table())
