{%- set plan = twyman.plan() -%}

select * from ({{ plan.events.sql }}) as events
where {{ 'true' if plan.events.is_slow_to_read else 'false' }}
