package kube

// Access has the rules for what a SourceTransform may use. The sidecar enforces them, and a run without a cluster predicts them.
type Access struct {
	// Namespace and ServiceAccount are those of the SourceTransform.
	Namespace, ServiceAccount string
	// RuntimeNamespace is the controller's own.
	RuntimeNamespace string
	// OtherNamespaces and Secrets are what the controller's flags allow.
	OtherNamespaces, Secrets bool
}

// Permit says whether an object may be read, and with whose rights.
type Permit uint8

// The permits.
const (
	Denied Permit = iota
	// Allowed means that the controller reads it with its own rights.
	Allowed
	// AsAccount means that it is allowed if the service account may read it.
	AsAccount
)

// DefaultAccess returns the rules of a sidecar that is installed in flux-system with no flag.
func DefaultAccess(namespace, serviceAccount string) Access {
	return Access{Namespace: namespace, ServiceAccount: serviceAccount, RuntimeNamespace: FluxSystem, Secrets: true}
}

// Source returns the permit for the files of a source, or for a dependency.
func (a Access) Source(ref Ref) Permit {
	if a.OtherNamespaces || ref.Namespace == a.Namespace {
		return Allowed
	}
	return Denied
}

// Chart returns the permit for the charts of a source.
func (a Access) Chart(ref Ref) Permit {
	if a.Source(ref) == Allowed || a.Namespace == a.RuntimeNamespace {
		return Allowed
	}
	return a.asAccount()
}

// Values returns the permit for an object of a release's valuesFrom.
func (a Access) Values(ref Ref) Permit {
	switch {
	case ref.Kind != "ConfigMap" && (ref.Kind != "Secret" || !a.Secrets):
		return Denied
	case ref.Namespace == a.Namespace:
		return Allowed
	default:
		return a.asAccount()
	}
}

func (a Access) asAccount() Permit {
	if a.ServiceAccount == "" {
		return Denied
	}
	return AsAccount
}
