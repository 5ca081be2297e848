# Fits misfit.csv with TAM and writes each rater's severity, infit and outfit to misfit.tam.json.
# Usage, in this folder: Rscript run_tam.R. Needs the packages TAM and jsonlite.
ratings <- read.csv("misfit.csv")
ratings$score <- ratings$score - 1
sheet <- reshape(ratings, direction = "wide", idvar = c("examinee", "rater"), timevar = "item")
scores <- setNames(sheet[-(1:2)], unique(ratings$item))
fit <- TAM::tam.mml.mfr(
  scores, facets = sheet["rater"], pid = sheet$examinee, formulaA = ~ item + item:step + rater, verbose = FALSE,
  control = list(nodes = seq(-9, 9, len = 121), conv = 1e-6, convD = 1e-6, maxiter = 5000)
)
# TAM's columns are pairs of an item and a rater. These pool each rater's, so that every rating counts once.
rater <- sub(".*-rater", "", colnames(fit$resp))
raters <- TAM::msq.itemfit(fit, fitindices = rater)$itemfit
raters$severity <- fit$xsi.facets$xsi[match(paste0("rater", raters$fitgroup), fit$xsi.facets$parameter)]
result <- list(
  version = as.character(packageVersion("TAM")), R = as.character(getRversion()), deviance = fit$deviance,
  eap_reliability = fit$EAP.rel, raters = raters[c("fitgroup", "severity", "Infit", "Infit_t", "Outfit", "Outfit_t")]
)
jsonlite::write_json(result, "misfit.tam.json", auto_unbox = TRUE, digits = 6, dataframe = "columns", pretty = TRUE)
