// Package controller reconciles SourceTransforms.
//
// kustomize-controller prunes whatever an artifact lacks, and never looks at a
// source's conditions. So only a whole, good render changes the ExternalArtifact.
//
// Every replica renders and stores, since any may be asked for the bytes. Only
// the leader writes to the API server: first the SourceTransform's status,
// which is the record of what is published, then the ExternalArtifact from that.
package controller
