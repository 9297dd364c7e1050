-- Fails on purpose: a country is not a number.
select cast(country as integer) as code from {{ ref('customers') }}
