# Helm reads only files inside its chart, so the rules and dashboards live there.
GENERATORS += generate-monitoring

.PHONY: generate-monitoring

generate-monitoring:
	rm -rf deploy/monitoring/dashboards
	cp -R deploy/chart/files/monitoring/. deploy/monitoring/
