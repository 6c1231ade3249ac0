def model(dbt, session):
    from twyman.steps.reviews import reviews_step

    dbt.config(materialized="table")
    tables = {"twyman_plan": dbt.ref("twyman_plan"), "twyman_samples": dbt.ref("twyman_samples")}
    return reviews_step(lambda name: tables[name].to_arrow_table())
