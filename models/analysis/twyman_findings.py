def model(dbt, session):
    from twyman.steps.findings import findings_step
    from twyman.warehouse.duck import models_of

    dbt.config(materialized="table")
    refs = {
        "twyman_plan": dbt.ref("twyman_plan"),
        "twyman_input_contract": dbt.ref("twyman_input_contract"),
        "twyman_row_counts": dbt.ref("twyman_row_counts"),
        "twyman_event_names": dbt.ref("twyman_event_names"),
        "twyman_enrolled_users": dbt.ref("twyman_enrolled_users"),
        "twyman_damaged_days": dbt.ref("twyman_damaged_days"),
        "twyman_damaged_users": dbt.ref("twyman_damaged_users"),
        "twyman_id_matches": dbt.ref("twyman_id_matches"),
        "twyman_id_overlaps": dbt.ref("twyman_id_overlaps"),
        "twyman_device_logins": dbt.ref("twyman_device_logins"),
        "twyman_device_rows": dbt.ref("twyman_device_rows"),
        "twyman_device_splits": dbt.ref("twyman_device_splits"),
        "twyman_trials": dbt.ref("twyman_trials"),
        "twyman_last_run": dbt.ref("twyman_last_run"),
        "twyman_reuse": dbt.ref("twyman_reuse"),
        "twyman_stored_lifts": dbt.ref("twyman_stored_lifts"),
        "twyman_rows_seen": dbt.ref("twyman_rows_seen"),
        "twyman_lost_rows": dbt.ref("twyman_lost_rows"),
        "twyman_evaluation_counts": dbt.ref("twyman_evaluation_counts"),
        "twyman_enrolment_counts": dbt.ref("twyman_enrolment_counts"),
        "twyman_assignment_hours": dbt.ref("twyman_assignment_hours"),
        "twyman_event_volumes": dbt.ref("twyman_event_volumes"),
        "twyman_computed_analyses": dbt.ref("twyman_computed_analyses"),
        "twyman_exposures": dbt.ref("twyman_exposures"),
        "twyman_user_totals": dbt.ref("twyman_user_totals"),
        "twyman_row_values": dbt.ref("twyman_row_values"),
        # Read only to find the cause of an alert.
        "twyman_request": dbt.ref("twyman_request"),
        "twyman_stg_identities": dbt.ref("twyman_stg_identities"),
        "twyman_users": dbt.ref("twyman_users"),
        "twyman_enrolments": dbt.ref("twyman_enrolments"),
        "twyman_units": dbt.ref("twyman_units"),
        "twyman_events": dbt.ref("twyman_events"),
        "twyman_measured_rows": dbt.ref("twyman_measured_rows"),
        # These add ids to the totals and rows, so results never appear without those marts.
        "twyman_user_metrics": dbt.ref("twyman_user_metrics"),
        "twyman_page_metrics": dbt.ref("twyman_page_metrics"),
    }
    return findings_step(models_of(session, refs))
