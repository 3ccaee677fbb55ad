package controller

import (
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
)

// Gauges are the metrics of each SourceTransform that Flux's recorder lacks.
type Gauges struct {
	duration, current, notMoved *prometheus.GaugeVec
	renders                     prometheus.Counter
}

// NewGauges registers the metrics.
func NewGauges(registry prometheus.Registerer) Gauges {
	gauge := func(name, help string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"namespace", "name"})
	}
	return Gauges{
		duration: gauge("flux_transform_render_duration_seconds", "How long the last render took."),
		current:  gauge("flux_transform_current_timestamp_seconds", "When the artifact was last known to be that of the present inputs. Absent while suspended."),
		notMoved: gauge("flux_transform_kustomizations_not_moved", "The Kustomizations in the artifact that have to stay on stock Flux."),
		renders:  promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: "flux_transform_renders_total", Help: "The renders of all SourceTransforms. A result that is reused does not count."}),
	}
}

func (g Gauges) recordRender(key types.NamespacedName, duration time.Duration) {
	g.renders.Inc()
	g.duration.WithLabelValues(key.Namespace, key.Name).Set(duration.Seconds())
}

func (g Gauges) recordStatus(object *v1alpha1.SourceTransform) {
	labels := []string{object.Namespace, object.Name}
	if !object.DeletionTimestamp.IsZero() || object.Spec.Suspend {
		for _, gauge := range []*prometheus.GaugeVec{g.duration, g.current, g.notMoved} {
			gauge.DeleteLabelValues(labels...)
		}
		return
	}
	// The status has the time, so that a restart does not make a stale artifact look new.
	current := object.CreationTimestamp.Time
	if conditions.IsReady(object) {
		current = time.Now()
	} else if since := conditions.GetLastTransitionTime(object, meta.ReadyCondition); since != nil {
		current = since.Time
	}
	g.current.WithLabelValues(labels...).Set(float64(current.Unix()))
	if counts := object.Status.Counts; counts != nil {
		g.notMoved.WithLabelValues(labels...).Set(float64(counts.NotMoved))
	}
}
