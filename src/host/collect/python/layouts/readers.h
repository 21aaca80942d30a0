// Each file of this folder reads the layout of one framework. It gives nothing if that framework is not installed.
#pragma once

#include "host/collect/python/layout.h"

namespace gpuwhy::collect {

std::optional<Layout> torch_layout(const SitePackages& site);
std::optional<Layout> tensorflow_layout(const SitePackages& site);
std::optional<Layout> jax_layout(const SitePackages& site);
std::optional<Layout> cupy_layout(const SitePackages& site);
std::optional<Layout> onnxruntime_layout(const SitePackages& site);

// A folder of this name must be on the path. The distribution may be null.
Layout start_layout(const SitePackages& site, const char* name, const Distribution* distribution);

// The value in "NAME = 'VALUE'", "NAME: type = 'VALUE'", "('NAME', 'VALUE')" or "#define NAME "VALUE"".
std::string assigned_value(const std::string& text, std::string_view name);

// The oldest cuDNN that it asks for. The distribution may be null.
std::optional<base::Version> oldest_cudnn(const Distribution* distribution);

}  // namespace gpuwhy::collect
