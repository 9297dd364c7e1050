models:
  - name: country_revenue
    description: Paid orders, summed by country.
    columns:
      - name: revenue
        data_tests:
          - not_null
      - name: country
        data_tests:
          # Fails on purpose.
          - accepted_values:
              arguments:
                values: [DE]
