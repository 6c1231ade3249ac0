def model(dbt, session):
    from twyman.steps.contract import contract_step

    dbt.config(materialized="table")
    tables = {
        "twyman_plan": dbt.ref("twyman_plan"),
        "twyman_row_counts": dbt.ref("twyman_row_counts"),
    }
    return contract_step(lambda name: tables[name].to_arrow_table())
